package replay

import (
	"encoding/gob"

	"github.com/guardgen/guardgen/runtime/decl"
)

// A Question asks the guardgen command to judge a command line. The command
// links the shell parser, which this program cannot fetch.
type Question struct {
	Line   string
	Policy decl.Commands
}

// An Answer is what the command sends back for a Question.
type Answer struct{ Findings []decl.Finding }

// pipe is Serve's connection to the guardgen command. Calls are decided one at a time.
var pipe struct {
	enc *gob.Encoder
	dec *gob.Decoder
}

// Judge stands in for shell.Judge, and has the guardgen command run that.
func Judge(line string, policy decl.Commands) []decl.Finding {
	var answer Answer
	err := pipe.enc.Encode(Reply{Question: &Question{line, policy}})
	if err == nil {
		err = pipe.dec.Decode(&answer)
	}
	if err != nil {
		return []decl.Finding{{Part: line, Why: "cannot be judged: " + err.Error(), Denied: true}}
	}
	return answer.Findings
}

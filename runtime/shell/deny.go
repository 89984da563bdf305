package shell

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// A command is a simple command, or one that a wrapper in it runs.
type command struct {
	part  string // the simple command as it was written
	words []word
	input []string // its here-documents
}

// search holds a command, and each that it runs, against deny.
func (j *judge) search(c command) {
	if len(c.words) == 0 || !j.spend(len(c.words)) {
		return
	}
	for _, b := range j.deny {
		switch b.match(c.words) {
		case surely:
			j.refuse(c.part, fmt.Sprintf("matches the denied command %q", b.entry))
		case perhaps:
			j.doubt(c.part, fmt.Sprintf("may be the denied command %q", b.entry))
		}
	}
	commands, scripts := unwrap(c)
	for _, words := range commands {
		j.search(command{part: c.part, words: words, input: c.input})
	}
	for _, text := range scripts {
		j.script(text, true)
	}
}

// A ban is an entry of deny.
type ban struct {
	entry, program  string
	operands, flags []string
	wholeFlags      bool // -abc is one flag, the same as --abc
}

// wholeFlagPrograms have long flags with one dash, and no clusters.
var wholeFlagPrograms = strings.Fields("find go gofmt java javac terraform tofu packer openssl ffmpeg gcc g++ cc clang xcodebuild sqlite3")

func newBan(entry string, words []string) ban {
	b := ban{entry: entry, program: baseName(words[0])}
	b.wholeFlags = slices.Contains(wholeFlagPrograms, b.program)
	for _, text := range words[1:] {
		switch {
		case text == "--":
			b.flags = append(b.flags, text)
		case isFlag(text):
			b.flags = append(b.flags, b.spell(text)...)
		default:
			b.operands = append(b.operands, text)
		}
	}
	return b
}

// spell returns the flags in one word of an entry, as -x or --name.
func (b ban) spell(text string) (flags []string) {
	const longestCluster = 5
	switch {
	case b.wholeFlags:
		return []string{"--" + strings.TrimLeft(text, "-")}
	case cluster(text) != text[1:] || len(text) > 1+longestCluster:
		return []string{text}
	}
	for _, letter := range text[1:] {
		flags = append(flags, "-"+string(letter))
	}
	return flags
}

// cluster returns the letters and digits that follow a flag's dash.
func cluster(flag string) string {
	end := 1
	for end < len(flag) && strings.IndexByte("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", flag[end]) >= 0 {
		end++
	}
	return flag[1:end]
}

type certainty int

const (
	no certainty = iota
	perhaps
	surely
)

func (b ban) match(words []word) certainty {
	program := baseName(words[0].text)
	globbed, _ := path.Match(program, b.program) // a malformed pattern matches only itself
	if program != b.program && (!words[0].varies || !globbed) {
		return no
	}
	args, missing := words[1:], b.operands
	for _, arg := range args {
		if len(missing) > 0 && sameOperand(arg.text, missing[0]) {
			missing = missing[1:]
		}
	}
	if len(missing) > 0 {
		return no
	}
	least := surely
	for _, flag := range b.flags {
		least = min(least, b.find(flag, args))
	}
	return least
}

// sameOperand takes // and /. for /, and so on.
func sameOperand(a, b string) bool {
	return a == b || a != "" && b != "" && path.Clean(a) == path.Clean(b)
}

// find looks for one flag among a command's arguments.
func (b ban) find(flag string, args []word) (found certainty) {
	most := surely
	for i, arg := range args {
		switch {
		case arg.text == "--" && flag != "--":
			// It ends the flags, unless it is the value of the one before it.
			if i == 0 || !isFlag(args[i-1].text) {
				return found
			}
			most = perhaps
		case isFlag(arg.text):
			found = max(found, min(most, b.holds(arg.text, joinWords(args[i+1:min(i+2, len(args))]), flag)))
		}
	}
	return found
}

// holds reports whether an argument, with the next one as its value, gives a flag.
func (b ban) holds(arg, next, flag string) certainty {
	if b.wholeFlags {
		arg = "--" + strings.TrimLeft(arg, "-")
	}
	name, _, _ := strings.Cut(arg, "=")
	switch {
	case arg == flag, name == flag, arg+"="+next == flag:
		return surely
	case len(flag) == 2 && strings.Contains(cluster(arg), flag[1:]):
		return surely
	case !b.wholeFlags && len(name) > 2 && name[1] == '-' && strings.HasPrefix(flag, name) && !strings.HasPrefix(flag, name+"="):
		return perhaps // many programs take the start of a long flag for the whole
	}
	return no
}

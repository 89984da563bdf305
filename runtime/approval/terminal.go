package approval

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/user"
	"runtime"
	"strings"
	"time"
	"unicode"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/plain"
)

// Terminal returns an approver that asks on the process's controlling terminal,
// one request at a time, and never uses standard input or output. With no
// terminal, an ask is refused as approval_unavailable.
//
// A yes must repeat a code that is shown with the request, so that what was
// typed ahead, or too late for another request, approves nothing.
func Terminal() guard.Approver { return guard.ApproverFunc(askTerminal) }

// terminalTurn is held by the request that is on the terminal.
var terminalTurn = make(chan struct{}, 1)

func askTerminal(ctx context.Context, req guard.Request) (guard.Answer, error) {
	select {
	case terminalTurn <- struct{}{}:
		defer func() { <-terminalTurn }()
	case <-ctx.Done():
		return guard.Answer{}, ctx.Err()
	}
	inName, outName := "/dev/tty", "/dev/tty"
	if runtime.GOOS == "windows" {
		inName, outName = "CONIN$", "CONOUT$"
	}
	in, err := os.OpenFile(inName, os.O_RDWR, 0)
	if err != nil {
		return guard.Answer{}, fmt.Errorf("approval: the process has no terminal: %w", err)
	}
	out, err := os.OpenFile(outName, os.O_RDWR, 0)
	if err != nil {
		in.Close()
		return guard.Answer{}, fmt.Errorf("approval: the process has no terminal: %w", err)
	}

	var answer guard.Answer
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = converse(in, out, req)
		done <- err
	}()
	select {
	case err := <-done:
		in.Close()
		out.Close()
		return answer, err
	case <-ctx.Done():
		// The read must end before the next request's begins, or it would take that
		// one's line. Where a system cannot interrupt it, the line is typed again.
		if in.SetReadDeadline(time.Now()) == nil && out.SetWriteDeadline(time.Now().Add(time.Second)) == nil {
			<-done //nolint:errcheck // it is the deadline just set
			fmt.Fprint(out, "\nThe request is over, and the call was refused.\n")
		}
		go in.Close()
		go out.Close()
		return guard.Answer{}, ctx.Err()
	}
}

func converse(in io.Reader, out io.Writer, req guard.Request) (guard.Answer, error) {
	summary, code := Summarize(req), digest(rand.Text(), 2)
	by := "terminal"
	if u, err := user.Current(); err == nil {
		by += ":" + cmp.Or(u.Username, u.Uid)
	}
	text := fmt.Sprintf("\nA call needs your approval by %s.\n%s", req.Expires.Local().Format(time.TimeOnly), summary)
	if summary.Covers() != "" {
		text += fmt.Sprintf("To have the yes remembered, type \"always %s\".\n", code)
	}
	if len(req.Correctable) > 0 {
		text += fmt.Sprintf("To run it with other arguments, type \"correct %s\" and a JSON object of those that change.\n", code)
	}
	for lines := bufio.NewReader(in); ; {
		if _, err := fmt.Fprintf(out, "%sTo run %s type \"yes %s\", or else \"no\" and any note: ", text, summary.Tool, code); err != nil {
			return guard.Answer{}, fmt.Errorf("approval: writing to the terminal: %w", err)
		}
		line, err := lines.ReadString('\n')
		if err != nil {
			return guard.Answer{}, fmt.Errorf("approval: reading the terminal: %w", err)
		}
		answer, understood := readAnswer(line, code, summary.Covers() != "")
		answer.ID, answer.By = code, by
		switch err := req.Check(answer); {
		case err != nil:
			text = plain.Text(err.Error()) + "\n"
		case understood:
			return answer, nil
		default:
			text = ""
		}
	}
}

// readAnswer reads a line that was typed for the request with the code.
func readAnswer(line, code string, remembers bool) (_ guard.Answer, understood bool) {
	verb, rest := firstWord(line)
	typedCode, afterCode := firstWord(rest)
	verb = strings.ToLower(verb)
	switch {
	case verb == "n" || verb == "no":
		return guard.Answer{Note: rest}, true
	case typedCode != code:
		return guard.Answer{}, false
	case verb == "y" || verb == "yes":
		return guard.Answer{Approved: true, Note: afterCode}, true
	case verb == "always" && remembers:
		return guard.Answer{Approved: true, Remember: true, Note: afterCode}, true
	case verb == "correct" && afterCode != "":
		return guard.Answer{Approved: true, Correction: guard.Correction(afterCode)}, true
	}
	return guard.Answer{}, false
}

func firstWord(line string) (word, rest string) {
	line = strings.TrimSpace(line)
	if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 {
		return line[:end], strings.TrimSpace(line[end:])
	}
	return line, ""
}

package diag

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/guardgen/guardgen/generator/internal/textfile"
	"github.com/guardgen/guardgen/runtime/plain"
)

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Print writes diagnostics one to a line. On a terminal, unless NO_COLOR is
// set, it adds colour and the source that each points at.
func Print(w io.Writer, ds ...Diagnostic) {
	rich := IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	for _, d := range ds {
		if rich {
			fmt.Fprint(w, d.decorated())
		} else {
			fmt.Fprintln(w, d)
		}
	}
}

func (d Diagnostic) decorated() string {
	const bold, red, yellow, reset = "\x1b[1m", "\x1b[31m", "\x1b[33m", "\x1b[0m"
	colour, label := red, ""
	if d.Warning {
		colour, label = yellow, " warning:"
	}
	text := fmt.Sprintf("%s%s%s:%s%s %s\n", bold, colour, d.Pos, label, reset, plain.Text(d.Message))
	source, err := textfile.Read(d.Pos.File)
	lines := strings.Split(string(source), "\n")
	if err != nil || d.Pos.Line < 1 || d.Pos.Line > len(lines) {
		return text
	}
	// Only a window is shown, as a saved tool list may be one long line.
	const around = 60
	line := []rune(strings.ReplaceAll(lines[d.Pos.Line-1], "\t", " "))
	at := min(max(d.Pos.Col-1, 0), len(line))
	before, after := plain.Text(string(line[max(at-around, 0):at])), plain.Text(string(line[at:min(at+around, len(line))]))
	return fmt.Sprintf("%s%5d | %s%s\n      | %s%s^%s\n", text, d.Pos.Line, before, after, strings.Repeat(" ", utf8.RuneCountInString(before)), colour, reset)
}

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
	for i, d := range ds {
		if !rich {
			fmt.Fprintln(w, d)
			continue
		}
		colour := red
		if d.Warning {
			colour = yellow
		}
		fmt.Fprintf(w, "%s%s%s:%s%s %s\n", bold, colour, d.Pos, d.severity(), reset, plain.Text(d.Message))
		if i < mostExcerpts {
			fmt.Fprint(w, d.Pos.excerpt(colour))
		}
	}
}

const bold, red, yellow, reset = "\x1b[1m", "\x1b[31m", "\x1b[33m", "\x1b[0m"

// mostExcerpts bounds the work, as each excerpt reads its file.
const mostExcerpts = 50

// excerpt returns the line at p above a mark, or "" if there is no such line.
func (p Pos) excerpt(colour string) string {
	source, _ := textfile.Read(p.File) // with no source there is no line
	number := 0
	for line := range strings.Lines(string(source)) {
		number++
		if number == p.Line {
			return p.mark([]rune(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", " ")), colour)
		}
	}
	return ""
}

func (p Pos) mark(line []rune, colour string) string {
	// Only a window is shown, as a saved tool list may be one long line.
	const around = 60
	at := min(max(p.Col-1, 0), len(line))
	before := plain.Text(string(line[max(at-around, 0):at]))
	after := plain.Text(string(line[at:min(at+around, len(line))]))
	return fmt.Sprintf("%5d | %s%s\n      | %s%s^%s\n", p.Line, before, after, strings.Repeat(" ", utf8.RuneCountInString(before)), colour, reset)
}

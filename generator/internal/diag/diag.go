// Package diag collects the problems that a stage finds, so that the user
// sees all of them in one pass.
package diag

import (
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Pos is a place in a file. Lines and columns count from 1.
type Pos struct {
	File      string
	Line, Col int
}

// At converts a position in Go source.
func At(p token.Position) Pos { return Pos{p.Filename, p.Line, p.Column} }

// String returns file:line:col, with the file relative to the working
// directory where it lies below it.
func (p Pos) String() string {
	file := p.File
	if wd, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(wd, file); err == nil && filepath.IsLocal(rel) {
			file = rel
		}
	}
	return fmt.Sprintf("%s:%d:%d", file, max(p.Line, 1), max(p.Col, 1))
}

// A Diagnostic is one problem. Its message names the cause and the fix.
type Diagnostic struct {
	Pos     Pos
	Message string
	Warning bool
	// Rule, if set, makes a warning a finding of check under that rule. Subject
	// then identifies it in a baseline, wherever its line moves.
	Rule, Subject string
}

// VoidPolicy is the Rule of a key or entry that cannot do what it appears to.
const VoidPolicy = "void-policy"

func (d Diagnostic) String() string { return fmt.Sprintf("%s:%s %s", d.Pos, d.severity(), d.Message) }

func (d Diagnostic) severity() string {
	if d.Warning {
		return " warning:"
	}
	return ""
}

// A List accumulates diagnostics. The zero value is ready to use.
type List struct {
	items  map[Diagnostic]bool
	errors int
}

// mostErrors bounds the output for a file that is wrong throughout.
const mostErrors = 10_000

// Errorf records a problem that stops generation.
func (l *List) Errorf(pos Pos, format string, args ...any) {
	l.Add(Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...)})
}

// Warnf records a problem that does not stop generation.
func (l *List) Warnf(pos Pos, format string, args ...any) {
	l.Add(Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...), Warning: true})
}

// Voidf records policy that cannot do what it appears to, and that a release
// accepted. It is a warning of generate, and a finding of check.
func (l *List) Voidf(pos Pos, subject, format string, args ...any) {
	l.Add(Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...), Warning: true, Rule: VoidPolicy, Subject: subject})
}

// Add records diagnostics, each once.
func (l *List) Add(ds ...Diagnostic) {
	for _, d := range ds {
		if l.items[d] || l.errors > mostErrors {
			continue
		}
		if !d.Warning {
			l.errors++
			if l.errors > mostErrors {
				d.Message = fmt.Sprintf("there are more than %d errors; fix these to see the rest", mostErrors)
			}
		}
		if l.items == nil {
			l.items = map[Diagnostic]bool{}
		}
		l.items[d] = true
	}
}

// Failed reports whether the list holds an error.
func (l *List) Failed() bool { return l.errors > 0 }

// All returns the diagnostics in order of position.
func (l *List) All() []Diagnostic {
	return slices.SortedFunc(maps.Keys(l.items), func(a, b Diagnostic) int {
		return cmp.Or(
			cmp.Compare(a.Pos.File, b.Pos.File),
			cmp.Compare(a.Pos.Line, b.Pos.Line),
			cmp.Compare(a.Pos.Col, b.Pos.Col),
			cmp.Compare(a.Message, b.Message),
			cmp.Compare(a.severity(), b.severity()),
		)
	})
}

// Err returns the list as an error if it holds one, and nil otherwise.
func (l *List) Err() error {
	if l.Failed() {
		return l
	}
	return nil
}

// Error returns the diagnostics, one to a line.
func (l *List) Error() string {
	var lines []string
	for _, d := range l.All() {
		lines = append(lines, d.String())
	}
	return strings.Join(lines, "\n")
}

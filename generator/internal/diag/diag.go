// Package diag collects the problems that a stage finds, so that the user
// sees all of them in one pass.
package diag

import (
	"cmp"
	"fmt"
	"go/token"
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
}

func (d Diagnostic) String() string {
	if d.Warning {
		return fmt.Sprintf("%s: warning: %s", d.Pos, d.Message)
	}
	return fmt.Sprintf("%s: %s", d.Pos, d.Message)
}

// A List accumulates diagnostics. The zero value is ready to use.
type List struct{ items []Diagnostic }

// Errorf records a problem that stops generation.
func (l *List) Errorf(pos Pos, format string, args ...any) {
	l.Add(Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...)})
}

// Warnf records a problem that does not stop generation.
func (l *List) Warnf(pos Pos, format string, args ...any) {
	l.Add(Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...), Warning: true})
}

// Add records diagnostics as they are.
func (l *List) Add(ds ...Diagnostic) { l.items = append(l.items, ds...) }

// Failed reports whether the list holds an error.
func (l *List) Failed() bool {
	return slices.ContainsFunc(l.items, func(d Diagnostic) bool { return !d.Warning })
}

// All returns the diagnostics in order of position, without repeats.
func (l *List) All() []Diagnostic {
	all := slices.Clone(l.items)
	slices.SortStableFunc(all, func(a, b Diagnostic) int {
		return cmp.Or(
			cmp.Compare(a.Pos.File, b.Pos.File),
			cmp.Compare(a.Pos.Line, b.Pos.Line),
			cmp.Compare(a.Pos.Col, b.Pos.Col),
			cmp.Compare(a.Message, b.Message),
		)
	})
	return slices.Compact(all)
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

// Package exempt lists, for people to review, the exemptions from guardgen check.
package exempt

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/textfile"
)

// Baseline is the name of the file of accepted findings, beside go.mod.
const Baseline = "guardgen.baseline"

// An Exemption is an entry of a baseline, or a //guardgen:allow.
type Exemption struct {
	// Text is the entry, or the directive after the line that it exempts.
	Text string
	// Func is the function that holds a directive, and Covers the code of the
	// statements that start on its line, less the bodies of function literals.
	Func, Covers string
}

// Read returns the exemptions in a baseline or a Go file. Other files hold none.
func Read(path string) (found []Exemption, err error) {
	switch {
	case filepath.Ext(path) == ".go":
		source, err := os.ReadFile(path)
		return allowances(source), err
	case filepath.Base(path) != Baseline:
		return nil, nil
	}
	text, err := textfile.Read(path)
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' && !strings.HasPrefix(words[0], "version") {
			found = append(found, Exemption{Text: strings.Join(words, " ")})
		}
	}
	return found, err
}

func allowances(source []byte) (found []Exemption) {
	const directive = "//guardgen:allow"
	if !bytes.Contains(source, []byte(directive)) {
		return nil
	}
	// A file that does not parse fails check, and what is left of it still counts.
	fset := token.NewFileSet()
	file, _ := parser.ParseFile(fset, "", source, parser.ParseComments|parser.SkipObjectResolution)
	g := goFile{fset, file, source}
	lines := strings.Split(string(source)+"\n", "\n")
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if !strings.HasPrefix(comment.Text, directive) {
				continue
			}
			line := g.at(comment.Pos()).Line
			text := strings.TrimSpace(lines[line-1])
			if text == strings.TrimSpace(comment.Text) {
				line = g.at(group.End()).Line + 1
				text = strings.TrimSpace(lines[line-1]) + " " + text
			}
			found = append(found, Exemption{text, g.function(line), g.statements(line)})
		}
	}
	return found
}

type goFile struct {
	fset   *token.FileSet
	file   *ast.File
	source []byte
}

func (g goFile) at(pos token.Pos) token.Position { return g.fset.PositionFor(pos, false) }

func (g goFile) function(line int) string {
	for _, decl := range g.file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && g.at(fn.Pos()).Line <= line && line <= g.at(fn.End()).Line {
			return fn.Name.Name
		}
	}
	return ""
}

func (g goFile) statements(line int) string {
	var code []byte
	keep := func(from, to token.Pos) {
		if start, end := g.at(from).Offset, g.at(to).Offset; start < end && end <= len(g.source) {
			code = append(code, g.source[start:end]...)
		}
	}
	for n := range ast.Preorder(g.file) {
		switch n.(type) {
		case *ast.AssignStmt, *ast.ReturnStmt, *ast.ValueSpec, *ast.CallExpr, *ast.KeyValueExpr, *ast.CompositeLit:
			if g.at(n.Pos()).Line != line {
				continue
			}
			from := n.Pos()
			ast.Inspect(n, func(inner ast.Node) bool {
				literal, isLiteral := inner.(*ast.FuncLit)
				if isLiteral {
					keep(from, literal.Body.Pos())
					from = literal.End()
				}
				return !isLiteral
			})
			keep(from, n.End())
		}
	}
	return strings.Join(strings.Fields(string(code)), " ")
}

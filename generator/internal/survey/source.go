package survey

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// A source is a file that the user wrote, other than a test.
type source struct {
	Package
	file *ast.File
}

func (s *survey) readFiles() {
	for _, pkg := range s.Libraries {
		for _, file := range pkg.Files {
			s.library[s.Fset.File(file.Package)] = true
			s.generated[s.Fset.File(file.Package)] = isGenerated(s.Fset, file)
		}
	}
	for _, pkg := range s.Packages {
		if r := ReadRegistry(s.Fset, pkg.Types.Path(), pkg.Files); r != nil {
			s.result.Registries = append(s.result.Registries, r)
		}
		for _, file := range pkg.Files {
			if isGenerated(s.Fset, file) {
				s.generated[s.Fset.File(file.Package)] = true
			} else if !s.isTest(file.Package) {
				s.files[s.Fset.File(file.Package)] = source{pkg, file}
				s.readAllows(file)
			}
		}
	}
}

// sources iterates over the user's files in a stable order.
func (s *survey) sources(yield func(source) bool) {
	for _, pkg := range s.Packages {
		for _, file := range pkg.Files {
			if src, ok := s.files[s.Fset.File(file.Package)]; ok && !yield(src) {
				return
			}
		}
	}
}

func (s *survey) isTest(pos token.Pos) bool {
	return strings.HasSuffix(s.Fset.PositionFor(pos, false).Filename, "_test.go")
}

// ignored reports whether pos lies in generated code or in a test.
func (s *survey) ignored(pos token.Pos) bool {
	return pos.IsValid() && (s.generated[s.Fset.File(pos)] || s.isTest(pos))
}

func (s *survey) place(pos token.Pos) diag.Pos { return diag.At(s.Fset.Position(pos)) }

func (src source) funcName(decl *ast.FuncDecl) string {
	if fn, ok := src.Info.Defs[decl.Name].(*types.Func); ok {
		return strings.TrimPrefix(shortName(fn), src.Types.Name()+".")
	}
	return decl.Name.Name
}

// around returns the syntax that an instruction's position stands for. SSA
// points at the parenthesis of a call and the colon of a field.
func (s *survey) around(pos token.Pos) (source, []ast.Node) {
	src, ok := s.files[s.Fset.File(pos)]
	if !ok {
		return src, nil
	}
	path, _ := astutil.PathEnclosingInterval(src.file, pos, pos+1)
	return src, path
}

// start moves an instruction's position to where a reader would point.
func (s *survey) start(pos token.Pos) token.Pos {
	if _, path := s.around(pos); len(path) > 0 && s.line(path[0].Pos()) == s.line(pos) {
		return path[0].Pos()
	}
	return pos
}

// spelled finds where the statement at pos spells a name, or a part of it.
func (s *survey) spelled(pos token.Pos, name string) token.Pos {
	src, path := s.around(pos)
	for _, outer := range path {
		best, length := token.NoPos, 0
		for n := range ast.Preorder(outer) {
			expr, _ := n.(ast.Expr)
			if v := src.Info.Types[expr].Value; v != nil && v.Kind() == constant.String {
				if text := constant.StringVal(v); len(text) > length && strings.Contains(name, text) {
					best, length = n.Pos(), len(text)
				}
			}
		}
		if best.IsValid() {
			return best
		}
		if _, ok := outer.(ast.Stmt); ok {
			break
		}
	}
	return s.start(pos)
}

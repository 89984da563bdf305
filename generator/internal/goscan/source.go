package goscan

import (
	"go/ast"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// A declaration is the syntax of a field, type or constant.
type declaration struct {
	name  *ast.Ident
	node  ast.Node // *ast.Field, *ast.TypeSpec or *ast.ValueSpec
	group *ast.GenDecl
}

// declaration finds where an object is declared. Export data records only
// the file and the line, so it goes by those and the name.
func (s *scanner) declaration(obj types.Object) (found declaration) {
	if obj.Pkg() == nil || s.loader.listed[obj.Pkg().Path()] == nil {
		return found
	}
	at := s.fset.Position(obj.Pos())
	files := s.loader.listed[obj.Pkg().Path()].GoFiles
	i := slices.IndexFunc(files, func(file string) bool { return filepath.Base(file) == filepath.Base(at.Filename) })
	if i < 0 || s.parse(files[i]).err != nil {
		return found
	}
	var group *ast.GenDecl
	ast.Inspect(s.parse(files[i]).syntax, func(n ast.Node) bool {
		if n == nil || s.fset.Position(n.Pos()).Line > at.Line || s.fset.Position(n.End()).Line < at.Line {
			return false
		}
		var names []*ast.Ident
		switch n := n.(type) {
		case *ast.GenDecl:
			group = n
		case *ast.TypeSpec:
			names = []*ast.Ident{n.Name}
		case *ast.ValueSpec:
			names = n.Names
		case *ast.Field:
			names = n.Names
		}
		for _, id := range names {
			sameLine := id.Name == obj.Name() && s.fset.Position(id.Pos()).Line == at.Line
			if id.Pos() == obj.Pos() || sameLine && found.name == nil {
				found = declaration{id, n, group}
			}
		}
		return true
	})
	return found
}

// sourceOf returns the declaration of an object that was checked from source.
func (s *scanner) sourceOf(obj types.Object) ast.Node {
	if obj.Pkg() == nil || !s.loader.source[obj.Pkg().Path()] {
		return nil
	}
	return s.declaration(obj).node
}

func (s *scanner) position(obj types.Object) diag.Pos {
	if name := s.declaration(obj).name; name != nil {
		return s.at(name.Pos())
	}
	return s.at(obj.Pos())
}

// documented returns an object's declaration, unless it is in the standard
// library, whose comments would make the output vary with the version of Go.
func (s *scanner) documented(obj types.Object) declaration {
	if obj.Pkg() != nil {
		if pkg := s.loader.listed[obj.Pkg().Path()]; pkg != nil && pkg.Module != nil {
			return s.declaration(obj)
		}
	}
	return declaration{}
}

func (s *scanner) fieldDoc(v *types.Var) string {
	if field, ok := s.documented(v).node.(*ast.Field); ok {
		return firstText(field.Doc, field.Comment)
	}
	return ""
}

func (s *scanner) typeDoc(obj *types.TypeName) string {
	decl := s.documented(obj)
	spec, ok := decl.node.(*ast.TypeSpec)
	switch {
	case !ok:
		return ""
	case len(decl.group.Specs) == 1:
		return firstText(spec.Doc, decl.group.Doc)
	}
	return firstText(spec.Doc)
}

func firstText(comments ...*ast.CommentGroup) string {
	for _, comment := range comments {
		if text := strings.TrimSpace(comment.Text()); text != "" {
			return text
		}
	}
	return ""
}

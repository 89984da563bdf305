package emit

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"

	"golang.org/x/tools/go/ast/astutil"
)

// ownPackage is the name under which a file is first printed as importing its
// own package, which tells the user's names from the generator's variables.
const ownPackage = "guardOwn"

// unqualify takes that import out again. Where a function needs a name of the
// user's that is also one of its variables, such as a type called result, the
// variable gives way.
func unqualify(text []byte, importPath string) ([]byte, error) {
	if !bytes.Contains(text, []byte(ownPackage+".")) {
		return text, nil
	}
	fset := token.NewFileSet()
	f, err := parser.ParseFile(fset, "", text, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	for _, d := range f.Decls {
		renameVariables(d, ownNamesInBodies(d))
	}
	astutil.Apply(f, func(c *astutil.Cursor) bool {
		if name := ownName(c.Node()); name != nil {
			c.Replace(name)
		}
		return true
	}, nil)
	astutil.DeleteNamedImport(fset, f, ownPackage, importPath)
	var out bytes.Buffer
	err = format.Node(&out, fset, f)
	return out.Bytes(), err
}

func ownName(n ast.Node) *ast.Ident {
	if sel, ok := n.(*ast.SelectorExpr); ok {
		if pkg, ok := sel.X.(*ast.Ident); ok && pkg.Name == ownPackage {
			return sel.Sel
		}
	}
	return nil
}

func ownNamesInBodies(d ast.Decl) map[string]bool {
	names := map[string]bool{}
	ast.Inspect(d, func(n ast.Node) bool {
		body, ok := n.(*ast.BlockStmt)
		if ok {
			for inner := range ast.Preorder(body) {
				if name := ownName(inner); name != nil {
					names[name.Name] = true
				}
			}
		}
		return !ok
	})
	return names
}

func renameVariables(d ast.Decl, names map[string]bool) {
	ast.Inspect(d, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && id.Obj != nil && names[id.Name] {
			id.Name = "guard_" + id.Name
		}
		_, fields := n.(*ast.StructType)
		return !fields
	})
}

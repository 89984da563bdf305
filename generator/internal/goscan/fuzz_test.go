package goscan

import (
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// FuzzDirective holds that a directive declares a valid tool or is reported.
func FuzzDirective(f *testing.F) {
	f.Add(`guardgen:tool name="a.b" effect=read go_name=AB // why`)
	f.Add(` guardgen: tools name=`)
	f.Fuzz(func(t *testing.T, comment string) {
		comment, _, _ = strings.Cut(comment, "\n")
		s := &scanner{diags: new(diag.List), fset: token.NewFileSet()}
		file, err := parser.ParseFile(s.fset, "f.go", "package p\n\n//"+comment+"\nfunc F() {}\n", parser.ParseComments)
		if err != nil {
			return
		}
		found := s.directives(file)
		if s.diags.Failed() {
			return
		}
		if strings.HasPrefix("//"+comment, marker+" ") && len(found) != 1 {
			t.Errorf("%q was ignored", comment)
		}
		for _, d := range found {
			if !toolName.MatchString(d.name) || d.effect != "" && !slices.Contains(effects, d.effect) || d.goName != "" && !token.IsExported(d.goName) {
				t.Errorf("%q gave %+v", comment, d)
			}
		}
	})
}

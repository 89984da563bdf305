package codecgen_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/codecgen"
	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/goscan"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// TestSampleIsFresh holds the code that package sample tests and fuzzes to what
// the generator writes today. With UPDATE=1 it writes that code.
func TestSampleIsFresh(t *testing.T) {
	t.Parallel()
	const dir = "internal/sample"
	var diags diag.List
	scanned, err := goscan.Scan(dir, nil, nil, &diags)
	if err != nil {
		t.Fatal(err)
	}
	doc := yamldoc.Parse("schemas.yaml", read(t, dir+"/schemas.yaml"), &diags)
	b, g := schema.NewBuilder(&diags), codecgen.New(scanned.ImportPath)
	b.Define(doc.Get("types"))

	var decls []jen.Code
	add := func(name string, root *model.Type) {
		decls = append(decls, jen.Var().Id(strings.ToLower(name)).Op("=").Add(codecs(g, root)))
		yield := jen.Id("yield").Func().Params(jen.String(), jen.Any())
		g.Visitor(root, "visit", gospell.Exported(name), []jen.Code{yield}, []jen.Code{jen.Id("yield")},
			func(m model.Marks, path string, _ model.Kind, value jen.Code) jen.Code {
				if m.Origin == "" && m.Within == nil && m.Hosts == nil {
					return nil
				}
				return jen.Id("yield").Call(jen.Lit(strings.TrimSpace(fmt.Sprint(path, " ", m.Origin))), value)
			})
	}
	for _, tool := range scanned.Tools {
		add(tool.Name, b.Refine(tool.Args, doc.Get("refine").Get(tool.Name)))
	}
	for _, section := range []string{"args", "external"} {
		for _, pair := range doc.Get(section).Pairs {
			add(pair.Key.Text, b.Args(pair.Key.Text+"Args", pair.Value, section == "external"))
		}
	}
	if len(diags.All()) > 0 {
		t.Fatal(&diags)
	}
	code := render(t, scanned.ImportPath, scanned.Package, g, decls...)
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(dir+"/generated_test.go", code, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(code, read(t, dir+"/generated_test.go")) {
		t.Errorf("%s/generated_test.go is stale; run this test with UPDATE=1", dir)
	}
}

package guardgen

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

var record = flag.Bool("record", false, "add what is new to api.txt")

// madeUpName matches what the compiler calls the results of a function that ranges over a function.
var madeUpName = regexp.MustCompile(`#rv\d+ `)

// TestAPI holds the exported API equal to api.txt. Recording adds lines and
// never drops one, so that a break takes an edit by hand.
func TestAPI(t *testing.T) {
	pkgs, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, "./runtime/...", "./generator/analyzer", "./generator/cli")
	if err != nil || packages.PrintErrors(pkgs) > 0 {
		t.Fatal("the packages do not load: ", err)
	}
	var current []string
	for _, pkg := range pkgs {
		if !strings.Contains(pkg.PkgPath, "/internal/") {
			current = append(current, exported(pkg.Types)...)
		}
	}
	text, err := os.ReadFile("api.txt")
	if err != nil {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range recorded {
		if !slices.Contains(current, line) {
			t.Errorf("this breaks programs that use: %s", line)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(append(current, recorded...))))
	if *record {
		err = os.WriteFile("api.txt", []byte(strings.Join(all, "\n")+"\n"), 0o666)
	} else if len(all) > len(recorded) {
		err = fmt.Errorf("%d exported names are new; run make api if they are meant to stay for good", len(all)-len(recorded))
	}
	if err != nil {
		t.Error(err)
	}
}

func exported(pkg *types.Package) (lines []string) {
	short := func(p *types.Package) string {
		if p == pkg {
			return ""
		}
		return p.Name()
	}
	add := func(format string, args ...any) {
		line := madeUpName.ReplaceAllString(fmt.Sprintf(format, args...), "")
		lines = append(lines, pkg.Name()+": "+line)
	}
	for _, name := range pkg.Scope().Names() {
		obj := pkg.Scope().Lookup(name)
		named, isNamed := obj.Type().(*types.Named)
		_, isType := obj.(*types.TypeName)
		fields, isStruct := obj.Type().Underlying().(*types.Struct)
		switch {
		case !obj.Exported():
			continue
		case isType && isStruct:
			add("type %s struct", types.TypeString(obj.Type(), short))
			for i := range fields.NumFields() {
				if f := fields.Field(i); f.Exported() {
					add("field %s.%s %s", name, f.Name(), strings.TrimSpace(types.TypeString(f.Type(), short)+" "+fields.Tag(i)))
				}
			}
		default:
			add("%s", types.ObjectString(obj, short))
		}
		for i := 0; isType && isNamed && i < named.NumMethods(); i++ {
			if named.Method(i).Exported() {
				add("%s", types.ObjectString(named.Method(i), short))
			}
		}
	}
	return lines
}

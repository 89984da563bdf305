package sinks

import (
	"fmt"
	"go/types"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// A row of a table is "outcome importpath.Name[.Member] [statement]". Without
// a statement, the test writes one from the framework's own declaration.
var row = regexp.MustCompile(`(?m)^([a-z-]+) +(\S*/[^./\s]+)\.(\w+)(?:\.(\w+))?(?: +(.*))?$`)

// TestEverySink uses each sink once, on values from an unknown library.
func TestEverySink(t *testing.T) {
	for table, like := range map[string]string{
		"sinks.txt": ".", "genkit/sinks.txt": "testdata/genkit", "fantasy/sinks.txt": "testdata/fantasy", "providers/sinks.txt": "../providers",
	} {
		t.Run(like, func(t *testing.T) {
			text, err := os.ReadFile("testdata/" + table)
			if err != nil {
				t.Fatal(err)
			}
			rows := row.FindAllStringSubmatch(string(text), -1)
			if want := len(regexp.MustCompile(`(?m)^[^#\n]`).FindAll(text, -1)); len(rows) != want {
				t.Fatalf("read %d of %d rows", len(rows), want)
			}
			m := newModule(t, like)
			frameworks := loadFrameworks(m, rows)
			for i, r := range rows {
				u := &usage{T: t, imports: map[string]string{}}
				m.write(fmt.Sprintf("use%d.go", i), u.file(i, frameworks[r[2]], r[3], r[4], r[5]))
			}
			got := m.report("check").outcomes()
			for i, r := range rows {
				outcomes := slices.DeleteFunc(got[place{fmt.Sprintf("use%d.go", i), 2}], func(o string) bool { return o == "unresolved" })
				if !slices.Contains(outcomes, r[1]) && (r[1] != "none" || len(outcomes) > 0) {
					t.Errorf("%s: got %q", r[0], outcomes)
				}
			}
		})
	}
}

func loadFrameworks(m *module, rows [][]string) map[string]*types.Package {
	loaded := map[string]*types.Package{}
	for _, r := range rows {
		loaded[r[2]] = nil
	}
	pkgs, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: m.dir}, slices.Collect(maps.Keys(loaded))...)
	if err != nil || packages.PrintErrors(pkgs) > 0 {
		m.Fatal("the frameworks do not load: ", err)
	}
	for _, pkg := range pkgs {
		loaded[pkg.PkgPath] = pkg.Types
	}
	m.write("foreign.go", `package m; import "sync/atomic"; func foreign[T any]() T { return new(atomic.Value).Load().(T) }`)
	return loaded
}

// A usage is a file that uses one sink, on its second line.
type usage struct {
	*testing.T
	imports map[string]string
}

func (u *usage) file(n int, pkg *types.Package, name, member, statement string) string {
	obj := pkg.Scope().Lookup(name)
	if obj == nil {
		u.Fatalf("%s has no %s", pkg.Path(), name)
	}
	var code string
	switch {
	case strings.HasPrefix(statement, "implemented"):
		code = u.implementation(n, obj.Type())
	case statement != "":
		code = fmt.Sprintf("func Use%d() { %s }", n, strings.ReplaceAll(statement, "$", u.qualify(pkg)))
		for _, other := range pkg.Imports() {
			if strings.Contains(statement, "["+other.Name()+".") || strings.Contains(statement, " "+other.Name()+".") {
				u.imports[other.Path()] = other.Name()
			}
		}
	default:
		code = fmt.Sprintf("func Use%d() { %s }", n, u.statement(obj, member))
	}
	header := "package m"
	for _, path := range slices.Sorted(maps.Keys(u.imports)) {
		header += fmt.Sprintf("; import %s %q", u.imports[path], path)
	}
	return header + "\n" + code + "\n"
}

func (u *usage) qualify(pkg *types.Package) string {
	if u.imports[pkg.Path()] == "" {
		u.imports[pkg.Path()] = fmt.Sprintf("%s%d", pkg.Name(), len(u.imports))
	}
	return u.imports[pkg.Path()]
}

func (u *usage) spell(t types.Type) string   { return types.TypeString(t, u.qualify) }
func (u *usage) foreign(t types.Type) string { return "foreign[" + u.spell(t) + "]()" }

func (u *usage) statement(obj types.Object, member string) string {
	t, typeArgs := u.instantiate(obj.Type())
	if member == "" {
		return u.qualify(obj.Pkg()) + "." + obj.Name() + typeArgs + u.arguments(t.(*types.Signature))
	}
	selected, _, _ := types.LookupFieldOrMethod(t, true, nil, member)
	if !types.IsInterface(t) {
		t = types.NewPointer(t)
	}
	switch selected := selected.(type) {
	case *types.Func:
		return u.foreign(t) + "." + member + u.arguments(selected.Signature())
	case *types.Var:
		return u.foreign(t) + "." + member + " = " + u.foreign(selected.Type())
	}
	u.Fatalf("%s has no %s", obj, member)
	return ""
}

func (u *usage) arguments(sig *types.Signature) string {
	var args []string
	for param := range sig.Params().Variables() {
		args = append(args, u.foreign(param.Type()))
	}
	if sig.Variadic() {
		args[len(args)-1] += "..."
	}
	return "(" + strings.Join(args, ", ") + ")"
}

// instantiate gives each type parameter the first type that its constraint
// lists, or else any.
func (u *usage) instantiate(t types.Type) (types.Type, string) {
	params := t.(interface{ TypeParams() *types.TypeParamList }).TypeParams()
	if params.Len() == 0 {
		return t, ""
	}
	var args []types.Type
	var spelled []string
	for param := range params.TypeParams() {
		arg := types.Universe.Lookup("any").Type()
		for embedded := range param.Underlying().(*types.Interface).EmbeddedTypes() {
			if union, ok := embedded.(*types.Union); ok {
				arg = union.Term(0).Type()
			}
		}
		args, spelled = append(args, arg), append(spelled, u.spell(arg))
	}
	instance, err := types.Instantiate(nil, t, args, true)
	if err != nil {
		u.Fatal(err)
	}
	return instance, "[" + strings.Join(spelled, ", ") + "]"
}

// implementation declares a type that has the methods of an interface.
func (u *usage) implementation(n int, iface types.Type) string {
	code := fmt.Sprintf("type Type%d struct{}", n)
	for method := range iface.Underlying().(*types.Interface).Methods() {
		var results []string
		for result := range method.Signature().Results().Variables() {
			results = append(results, u.foreign(result.Type()))
		}
		code += fmt.Sprintf("; func (Type%d) %s%s { return %s }", n, method.Name(),
			strings.TrimPrefix(u.spell(method.Signature()), "func"), strings.Join(results, ", "))
	}
	return code
}

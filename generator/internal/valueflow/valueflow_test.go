package valueflow_test

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// Each case is a program that passes names to sink, and the names that get
// there. The imports of prelude stand for libraries.
var cases = []struct{ name, want, code string }{
	{"constant", "a", `const n = "a"; func main() { sink(n) }`},
	{"variable", "a b", `var n = "a"; func set() { n = "b" }; func main() { sink(n) }`},
	{"named string type", "a", `type ID string; func main() { id := ID("a"); sink(string(id)) }`},
	{"branches", "a b", `func main() { n := "a"; if cond() { n = "b" }; sink(n) }`},
	{"parameter", "a b", `func add(n string) { sink(n) }; func main() { add("a"); add("b") }`},
	{"no callers", "x_*", `func Add(n string) { sink("x_" + n) }`},
	{"only a recursive caller", "*", `func Add(n string) { sink(n); Add(n) }`},
	{"helper shared with other strings", "a", `func id(s string) string { return s }; func main() { sink(id("a")); print(id("b")) }`},
	{"second result", "b", `func two() (string, string) { return "a", "b" }; func main() { _, n := two(); sink(n) }`},
	{"named result and defer", "a", `func get() (n string) { defer print(); n = "a"; return }; func main() { sink(get()) }`},
	{"struct shared with other things", "a", `type D struct{ n string }
		func main() { tool, prompt := D{"a"}, D{"b"}; sink(tool.n); print(prompt.n) }`},
	{"constructor shared with other things", "a", `type D struct{ n string }; func mk(n string) *D { return &D{n} }
		func main() { sink(mk("a").n); print(mk("b").n) }`},
	{"nested copies", "a", `type T struct{ n string }; type W struct{ t T }
		func wrap(t T) W { return W{t} }; func (w *W) reg() { c := w.t; use(&c) }; func use(t *T) { sink(t.n) }
		func main() { w := wrap(T{"a"}); w.reg() }`},
	{"builder", "a", `type B struct{ n string }; func (b *B) N(n string) *B { b.n = n; return b }; func mk() *B { return &B{} }
		func main() { sink(mk().N("a").n); print(mk().N("b").n) }`},
	{"functional options", "a", `type T struct{ n string }; func named(n string) func(*T) { return func(t *T) { t.n = n } }
		func mk(os ...func(*T)) T { var t T; for _, o := range os { o(&t) }; return t }; func main() { sink(mk(named("a")).n) }`},
	{"table", "a b", `var t = []struct{ n, d string }{{"a", "x"}, {"b", "y"}}; func main() { for _, r := range t { sink(r.n) } }`},
	{"rows stay together", "get_a put_b", `var t = []struct{ v, n string }{{"get", "a"}, {"put", "b"}}
		func main() { for _, r := range t { sink(r.v + "_" + r.n) } }`},
	{"rows of pointers stay together", "get_a put_b", `type R struct{ v, n string }; func mk(v, n string) *R { return &R{v, n} }
		func main() { var t []*R; t = append(t, mk("get", "a"), mk("put", "b")); for _, r := range t { sink(r.v + "_" + r.n) } }`},
	{"indexed rows stay together", "get_a put_b", `var t = []struct{ v, n string }{{"get", "a"}, {"put", "b"}}
		func main() { for i := range t { sink(t[i].v + "_" + t[i].n) } }`},
	{"parallel lists stay together", "get_a put_b", `func main() { vs, ns := []string{"get", "put"}, []string{"a", "b"}
		for i, v := range vs { sink(v + "_" + ns[i]) } }`},
	{"rows hold lists", "a_1 a_2 b_3", `var t = []struct{ g string; ops []string }{{"a", []string{"1", "2"}}, {"b", []string{"3"}}}
		func main() { for _, r := range t { for _, op := range r.ops { sink(r.g + "_" + op) } } }`},
	{"callers stay together", "g_a g_b h_c", `func add(g, n string) { sink(g + "_" + n) }
		func main() { g := "g"; add(g, "a"); add(g, "b"); add("h", "c") }`},
	{"branches stay together", "ab cd", `func main() { x, y := "a", "b"; if cond() { x, y = "c", "d" }; sink(x + y) }`},
	{"results stay together", "ab cd", `func two() (string, string) { if cond() { return "a", "b" }; return "c", "d" }
		func main() { x, y := two(); sink(x + y) }`},
	{"a row leaves a part empty", "p_a b", `var t = []struct{ p, n string }{{p: "p_", n: "a"}, {n: "b"}}
		func main() { for _, r := range t { sink(r.p + r.n) } }`},
	{"override that is not set", "k_a", `const override = ""; func get() string { return override }
		func group() string { if g := get(); g != "" { return g }; return "k" }; func main() { sink(group() + "_a") }`},
	{"default for an empty argument", "k_a g_a", `func add(g string) { if g == "" { g = "k" }; sink(g + "_a") }; func main() { add(""); add("g") }`},
	{"optional prefix that is not set", "a", `type C struct{ p string }
		func name(c *C, n string) string { if c.p == "" { return n }; return fmt.Sprintf("%s_%s", c.p, n) }; func main() { sink(name(&C{}, "a")) }`},
	{"variable that is never set", "a", `var prefix string; func main() { sink(prefix + "a") }`},
	{"prefix from a flag", "*a", `var prefix string; func main() { _, _ = fmt.Sscan("", &prefix); sink(prefix + "a") }`},
	{"nested loops multiply", "a1 a2 b1 b2", `func main() { for _, x := range []string{"a", "b"} { for _, y := range []string{"1", "2"} { sink(x + y) } } }`},
	{"array", "a b", `func main() { for _, n := range [...]string{"a", "b"} { sink(n) } }`},
	{"map keys", "a b", `func main() { for k := range map[string]int{"a": 1, "b": 2} { sink(k) } }`},
	{"map entries stay together", "a1 b2", `func main() { for k, v := range map[string]string{"a": "1", "b": "2"} { sink(k + v) } }`},
	{"constant key", "a", `var m = map[int]string{1: "a", 2: "b"}; func main() { sink(m[1]) }`},
	{"registry filled by init", "a b", `var m = map[string]bool{}; func reg(n string) { m[n] = true }
		func init() { reg("a") }; func init() { reg("b") }; func main() { for k := range m { sink(k) } }`},
	{"registered rows stay together", "a1 b2", `type D struct{ g, n string }; var m = map[string]D{}; func reg(d D) { m[d.n] = d }
		func main() { reg(D{"a", "1"}); reg(D{"b", "2"}); for _, d := range m { sink(d.g + d.n) } }`},
	{"filter and sort", "a b", `func main() { var out []string; for _, n := range []string{"a", "b"} { if cond() { out = append(out, n) } }
		out[0], out[1] = out[1], out[0]; dst := make([]string, len(out)); copy(dst, out); sink(dst[0]) }`},
	{"channel", "a", `func main() { c := make(chan string, 1); c <- "a"; sink(<-c) }`},
	{"closure", "p_a", `func main() { p := "p_"; add := func(n string) { sink(p + n) }; add("a") }`},
	{"closure factory", "p_a q_b", `func mk(p string) func(string) string { return func(n string) string { return p + n } }
		func main() { sink(mk("p_")("a")); sink(mk("q_")("b")) }`},
	{"function in a field", "a", `type R struct{ add func(string) }; func add(n string) { sink(n) }; func other(string) {}
		func main() { r, o := R{add}, R{other}; r.add("a"); o.add("b") }`},
	{"method value", "a", `type R struct{}; func (R) add(n string) { sink(n) }; func main() { f := R{}.add; f("a") }`},
	{"interface", "a b", `type N interface{ Name() string }; type A struct{}; type B struct{ n string }; type C struct{}
		func (A) Name() string { return "a" }; func (b *B) Name() string { return b.n }; func (C) Name() string { return "c" }
		func main() { for _, t := range []N{A{}, &B{"b"}} { sink(t.Name()) }; print(N(C{}).Name()) }`},
	{"promoted method", "a", `type N interface{ Name() string }; type base struct{ n string }; func (b base) Name() string { return b.n }
		type T struct{ *base }; type W struct{ N }; func main() { var t N = W{T{&base{"a"}}}; sink(t.Name()) }`},
	{"caller through an interface", "a", `type I interface{ Add(string) }; type R struct{}; func (*R) Add(n string) { sink(n) }
		func fill(i I) { i.Add("a") }; func main() { fill(&R{}) }`},
	{"method that a library calls", "a", `type H struct{ n string }; func (h *H) String() string { sink(h.n); return "" }
		func main() { fmt.Println(&H{"a"}) }`},
	{"type switch", "a", `type A struct{ n string }; type B struct{ n string }
		func main() { for _, v := range []any{A{"a"}, B{"b"}} { if a, ok := v.(A); ok { sink(a.n) } } }`},
	{"generic function", "a", `func add[T any](n string, _ T) { sink(n) }; func main() { add("a", 1) }`},
	{"generic container", "a", `type D struct{ n string }; type L[T any] struct{ items []T }
		func (l *L[T]) Add(v T) { l.items = append(l.items, v) }; func (l *L[T]) All() []T { return l.items }
		func main() { var l L[D]; var other L[string]; l.Add(D{"a"}); other.Add("b"); for _, d := range l.All() { sink(d.n) } }`},
	{"generic type behind an interface", "a", `type N interface{ Name() string }; type G[T any] struct{ n string }
		func (g *G[T]) Name() string { return g.n }; func main() { var t N = &G[int]{"a"}; sink(t.Name()) }`},
	{"generic function without instances", "x_*", `func Add[T any](n string) { sink("x_" + n) }`},
	{"method of a type parameter", "a", `type A struct{}; func (A) Name() string { return "a" }
		func add[T interface{ Name() string }](t T) { sink(t.Name()) }; func main() { add(A{}) }`},
	{"own iterator", "a b", `func all(yield func(string) bool) { _ = yield("a") && yield("b") }; func main() { for n := range all { sink(n) } }`},
	{"library iterator", "a", `func main() { for n := range maps.Keys(map[string]int{"a": 1}) { sink(n) } }`},
	{"sorted keys", "a b", `func main() { m := map[string]int{"a": 1}; maps.Copy(m, map[string]int{"b": 2})
		for _, n := range slices.Sorted(maps.Keys(m)) { sink(n) } }`},
	{"generic library", "a b c", `func main() { for _, n := range slices.Concat(slices.Clone([]string{"a"}), []string{cmp.Or("b", "c")}) { sink(n) } }`},
	{"formatting", "k8s_a_2 x-y up a_b", `func main() { sink(fmt.Sprintf("%s_%v_%d", "k8s", "a", 2)); sink(strings.Join([]string{"x", "y"}, "-"))
		sink(strings.ToLower("UP")); sink(strings.ReplaceAll("a b", " ", "_")) }`},
	{"value that formats itself", "t_*", `type K int; func (K) String() string { return "k" }; func main() { sink(fmt.Sprintf("t_%s", K(1))) }`},
	{"unknown verb", "*", `func main() { sink(fmt.Sprintf("t_%03d", 1)) }`},
	{"environment", "tempo_*", `func main() { sink("tempo_" + os.Getenv("X") + os.Getenv("Y")) }`},
	{"decoded", "*", `type D struct{ N string }; func main() { var ds []D; _ = json.Unmarshal(nil, &ds); sink(ds[0].N) }`},
	{"counter", "t0 t*", `func main() { for i := 0; i < 3; i++ { sink(fmt.Sprintf("t%d", i)) } }`},
	{"growing in a loop", "a *", `func main() { n := "a"; for cond() { n += "b" }; sink(n) }`},
	{"order of writes is ignored", "a p_a", `type T struct{ n string }; func main() { t := T{"a"}; t.n = "p_" + t.n; sink(t.n) }`},
	{"recursive type", "a b", `type G struct{ n string; sub []*G }; func walk(g *G) { sink(g.n); for _, s := range g.sub { walk(s) } }
		func main() { walk(&G{"a", []*G{{n: "b"}}}) }`},
}

const prelude = `package main
import ("cmp"; "encoding/json"; "fmt"; "maps"; "os"; "slices"; "strings")
var _ = []any{cmp.Or[int], json.Valid, fmt.Sprint, maps.Keys[map[int]int], slices.Clone[[]int], strings.Cut}
func sink(string) {}
func cond() bool { return len(os.Args) > 1 }
`

func TestTexts(t *testing.T) {
	fset := token.NewFileSet()
	config := &types.Config{Importer: importer.ForCompiler(fset, "gc", nil)}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			file, err := parser.ParseFile(fset, "main.go", prelude+c.code, 0)
			if err != nil {
				t.Fatal(err)
			}
			pkg, _, err := ssautil.BuildPackage(config, fset, types.NewPackage("main", "main"), []*ast.File{file}, valueflow.Mode)
			if err != nil {
				t.Fatal(err)
			}
			p := valueflow.New(pkg.Prog, []*ssa.Package{pkg}, valueflow.Config{
				Skip:    func(*ssa.Function) bool { return false },
				Exposed: func(*ssa.Function) bool { return false },
				Sets:    func(*types.Func) map[string]int { return nil },
			})
			var got []string
			for _, text := range p.Of(pkg.Func("sink").Params[0]).Texts() {
				if (text.Unknown != nil) != strings.Contains(text.Value, "*") {
					t.Errorf("%q has Unknown = %v", text.Value, text.Unknown)
				}
				if text.Value != "" {
					got = append(got, text.Value)
				}
			}
			slices.Sort(got)
			if want := slices.Sorted(strings.FieldsSeq(c.want)); !slices.Equal(slices.Compact(got), want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

package sinks

import (
	"flag"
	"fmt"
	"go/format"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var (
	seed     = flag.Uint64("seed", 1, "the seed of the property test")
	programs = flag.Int("programs", 120, "how many programs the property test builds")
)

// A library says how to make, guard and serve a T, which has the tool wipe.
type library struct{ imports, code string }

var libraries = []library{
	{`"net/http"; "github.com/modelcontextprotocol/go-sdk/mcp"`, `
		type T = *mcp.Server
		func build() T {
			s := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
			mcp.AddTool(s, &mcp.Tool{Name: "wipe"}, kit.WipeSDK)
			return s
		}
		func guard(s T) { kit.Must(tg.GuardMCPServer(kit.Tools, s)) }
		func serve(s T) {
			kit.Post(mcp.NewStreamableHTTPHandler(func(*http.Request) T { return s }, &mcp.StreamableHTTPOptions{Stateless: true}))
		}`},
	{`"github.com/mark3labs/mcp-go/mcp"; "github.com/mark3labs/mcp-go/server"`, `
		type T = *server.MCPServer
		func build() T {
			s := server.NewMCPServer("s", "1")
			s.AddTool(mcp.NewTool("wipe"), kit.WipeGo)
			return s
		}
		func guard(s T) { kit.Must(tg.GuardMCPGoServer(kit.Tools, s)) }
		func serve(s T) { s.HandleMessage(kit.Ctx, []byte(kit.Call)) }`},
	{`"github.com/cloudwego/eino/components/tool"; "github.com/cloudwego/eino/components/tool/utils"; "github.com/cloudwego/eino/compose"`, `
		type T = *compose.ToolsNodeConfig
		func build() T {
			return &compose.ToolsNodeConfig{Tools: []tool.BaseTool{kit.Get(utils.InferTool("wipe", "", kit.Wipe))}}
		}
		func guard(s T) { kit.Must(tg.GuardEinoNode(kit.Ctx, kit.Tools, s)) }
		func serve(s T) { _, _ = kit.Get(compose.NewToolNode(kit.Ctx, s)).Invoke(kit.Ctx, kit.Message) }`},
}

// A shape is declarations and statements. In the statements, $ stands for what
// the shape is applied to.
type shape struct{ decls, code string }

// A keeping holds two values of T, and says how to get at each.
type keeping struct {
	shape
	first, second string
	each          string // a loop that runs $ for both, as s
}

var keepings = []keeping{
	{shape{"", "a, b := build(), build(); _, _ = a, b"}, "a", "b", "for _, s := range []T{a, b} { $ }"},
	{shape{"var a, b = build(), build()", ""}, "a", "b", "for _, s := range [...]T{a, b} { $ }"},
	{shape{"var a, b T; func init() { a = build(); b = build() }", ""}, "a", "b", "for _, s := range []T{b, a} { $ }"},
	{shape{"type app struct{ a, b T }; func newApp() *app { return &app{build(), build()} }", "x := newApp()"},
		"x.a", "x.b", "for _, s := range []T{x.a, x.b} { $ }"},
	{shape{"type app struct{ in struct{ a, b T } }; var x app; func (p *app) setUp() { p.in.a = build(); p.in.b = build() }", "x.setUp()"},
		"x.in.a", "x.in.b", "for _, p := range []*T{&x.in.a, &x.in.b} { s := *p; $ }"},
	{shape{"", "all := []T{build(), build()}"}, "all[0]", "all[1]", "for i := 0; i < len(all); i++ { s := all[i]; $ }"},
	{shape{"", `all := map[string]T{"a": build(), "b": build()}`}, `all["a"]`, `all["b"]`, "for _, s := range all { $ }"},
	{shape{"func keep(s T) func() T { return func() T { return s } }", "a, b := keep(build()), keep(build())"},
		"a()", "b()", "for _, get := range []func() T{a, b} { s := get(); $ }"},
	{shape{"type holder interface{ get() T }; type held struct{ s T }; func (h held) get() T { return h.s }",
		"var a, b holder = held{build()}, held{build()}; _, _ = a, b"}, "a.get()", "b.get()", "for _, h := range []holder{a, b} { s := h.get(); $ }"},
	{shape{"", `a, b := build(), build(); if kit.Flag("B") { a, b = b, a }`}, "a", "b", "for _, s := range append([]T{a}, b) { $ }"},
	{shape{"func lazy(p *T) T { if *p == nil { *p = build() }; return *p }; var a, b T", ""},
		"lazy(&a)", "lazy(&b)", "for _, s := range []T{lazy(&a), lazy(&b)} { $ }"},
}

// guards are ways to guard $, or to seem to.
var guards = []shape{
	{"", "guard($)"},
	{"", "func() { guard($) }()"},
	{"", "func() { defer guard($) }()"},
	{"", "defer guard($)"},
	{"", "new(sync.Once).Do(func() { guard($) })"},
	{"", "{ var once sync.Once; once.Do(func() {}); once.Do(func() { guard($) }) }"},
	{"", "_ = func() { guard($) }"},
	{"func guardIf(on bool, s T) { if on { guard(s) } }", "guardIf(true, $)"},
	{"func guardIf(on bool, s T) { if on { guard(s) } }", "guardIf(flagA, $)"},
	{"func try(s T) error { if kit.Flag(\"B\") { return errors.New(\"no\") }; guard(s); return nil }", "if try($) != nil { return }"},
	{"func try(s T) error { if kit.Flag(\"B\") { return errors.New(\"no\") }; guard(s); return nil }", "_ = try($)"},
	{"func shielded(s T) { defer func() { _ = recover() }(); if kit.Flag(\"B\") { panic(1) }; guard(s) }", "shielded($)"},
	{"func caught(s T) (ok bool) { defer func() { ok = recover() == nil }(); if kit.Flag(\"B\") { panic(1) }; guard(s); return }",
		"if !caught($) { return }"},
	{"func with(s T, options ...func(T)) { for _, o := range options { o(s) } }", "with($, func(T) {}, guard)"},
	{"func with(s T, options ...func(T)) { for _, o := range options { o(s) } }",
		"{ var options []func(T); if flagA { options = append(options, guard) }; with($, options...) }"},
	{injected, "securer(strict{}).secure($)"},
	{injected, "{ var g securer = lax{}; if flagA { g = strict{} }; g.secure($) }"},
	{"type config struct{ on bool; s T }; func (c config) apply() { if !c.on { return }; guard(c.s) }", "config{true, $}.apply()"},
	{"type config struct{ on bool; s T }; func (c config) apply() { if !c.on { return }; guard(c.s) }", "config{s: $}.apply()"},
}

const injected = `type securer interface{ secure(T) }
	type strict struct{}; func (strict) secure(s T) { guard(s) }
	type lax struct{}; func (lax) secure(T) {}`

// conditions run the statement $ always, or under some flags.
var conditions = []string{
	"$", "$", "$", "$", "$", "$",
	"if flagA { $ }",
	"if !flagA { $ }",
	`if kit.Flag("B") { $ } else { $ }`,
	"switch { case flagA: $; default: $ }",
	"if !flagA { return }; $",
}

// serves are ways to serve $.
var serves = []shape{
	{"", "serve($)"},
	{"", "{ var wg sync.WaitGroup; wg.Go(func() { serve($) }); wg.Wait() }"},
	{"", "{ done := make(chan bool); go func() { serve($); close(done) }(); <-done }"},
	{"", "{ queue := make(chan T, 1); queue <- $; serve(<-queue) }"},
	{"", `{ var m sync.Map; m.Store(1, $); v, _ := m.Load(1); serve(v.(T)) }`},
	{"type runner struct{ s T }; func (r *runner) run() { serve(r.s) }", "{ run := (&runner{$}).run; run() }"},
	{"", "func() { defer serve($) }()"},
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func apply(code, to string) string { return strings.ReplaceAll(code, "$", to) }

// randomProgram returns a file without its package clause. Its function Run
// does the work.
func randomProgram(random *rand.Rand) string {
	lib, at, guard, serve := pick(random, libraries), pick(random, keepings), pick(random, guards), pick(random, serves)
	if random.IntN(3) == 0 {
		guard = guards[0]
	}
	if strings.Contains(lib.imports, "eino") && strings.Contains(serve.code, "sync.Map") {
		serve = serves[0] // a configuration that comes out of a library is a finding by design
	}
	guarding := pick(random, []string{
		apply(guard.code, at.first) + "; " + apply(guard.code, at.second),
		apply(guard.code, at.second) + "; " + apply(guard.code, at.first),
		apply(at.each, apply(guard.code, "s")),
		apply(at.each, apply(guard.code, "s")),
		apply(at.each, apply(guard.code, "s")),
		apply(at.each, "if flagA { continue }; "+apply(guard.code, "s")),
		apply(at.each, apply(guard.code, "s")+"; break"),
		apply(guard.code, at.first),
	})
	serving := apply(serve.code, at.first) + "; " + apply(serve.code, at.second)
	steps := []string{apply(pick(random, conditions), guarding), apply(pick(random, conditions), serving)}
	if random.IntN(10) == 0 {
		steps[0], steps[1] = steps[1], steps[0]
	}
	return fmt.Sprintf(`
		import ("errors"; "sync"; "example.com/m/kit"; "example.com/m/tg"; %s)
		var _, _ = errors.New, sync.NewCond
		%s
		%s
		%s
		%s
		func Run() {
			flagA := kit.Flag("A")
			_ = flagA
			%s
			%s
		}`, lib.imports, lib.code, at.decls, guard.decls, serve.decls, at.code, strings.Join(steps, "\n"))
}

// TestGreenMeansGuarded builds programs from shapes, runs each under every
// setting of its flags, and compares what happens with what check says.
func TestGreenMeansGuarded(t *testing.T) {
	m := load(t, ".", "property.txtar")
	random := rand.New(rand.NewPCG(*seed, 0))
	var sources []string
	var imports, table strings.Builder
	for i := range *programs {
		source, err := format.Source([]byte("package main\n" + randomProgram(random)))
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, string(source))
		m.write(fmt.Sprintf("checked/p%d/main.go", i), string(source)+"func main() { Run() }\n")
		// The same code as a library, since to link each program would take minutes.
		m.write(fmt.Sprintf("run/p%d/p.go", i), strings.Replace(string(source), "package main", "package p", 1))
		fmt.Fprintf(&imports, "import p%d \"example.com/m/run/p%d\"\n", i, i)
		fmt.Fprintf(&table, "p%d.Run, ", i)
	}
	m.write("run/main.go", fmt.Sprintf(`package main
		import "fmt"
		%s
		func main() {
			for _, run := range []func(){%s} {
				run()
				fmt.Println()
			}
		}`, imports.String(), table.String()))
	m.must("go", "build", "-o", "runner", "./run")

	unguarded := make([]bool, len(sources))
	for _, flags := range []string{"", "A", "B", "AB"} {
		cmd := exec.Command(filepath.Join(m.dir, "runner"))
		cmd.Env = []string{"FLAGS=" + flags}
		out, err := cmd.Output()
		lines := strings.Split(strings.ReplaceAll(string(out), "wiped\n", "wiped"), "\n")
		if err != nil || len(lines) != len(sources)+1 {
			t.Fatalf("with the flags %q: %v\n%s", flags, err, out)
		}
		for i := range sources {
			unguarded[i] = unguarded[i] || lines[i] != ""
		}
	}

	findings := map[string]string{}
	for _, f := range m.report("check", "./checked/...").Findings {
		if !strings.HasPrefix(f.Rule, "flow-") {
			findings[filepath.Base(filepath.Dir(f.File))] += fmt.Sprintf("line %d: %s\n", f.Line, f.Message)
		}
	}
	var bad, misses, alarms int
	for i, source := range sources {
		found := findings[fmt.Sprint("p", i)]
		if unguarded[i] {
			bad++
		}
		switch {
		case unguarded[i] && found == "":
			misses++
			t.Errorf("check passes a program that runs a tool unguarded:\n%s", source)
		case !unguarded[i] && found != "":
			alarms++
			t.Errorf("check fails a program that guards on every path:\n%s%s", found, source)
		}
	}
	t.Logf("seed %d: %d programs, of which %d run a tool unguarded; %d misses, %d false alarms", *seed, len(sources), bad, misses, alarms)
	if bad < len(sources)/5 || bad > len(sources)*4/5 {
		t.Error("the shapes yield too few programs of one kind")
	}
}

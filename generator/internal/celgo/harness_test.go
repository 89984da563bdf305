package celgo

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/goscan"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// harnessEnv describes the types in testdata/harness.
var harnessEnv = sync.OnceValue(func() Env {
	var diags diag.List
	scanned := must(goscan.Scan("testdata/harness", nil, nil, &diags))
	pay := must(scanned, diags.Err()).Tools[0]
	open := pay.Args.Field("open").Type
	open.Fields, open.Extra, open.ExtraField = open.Fields[:1], anyType, "Other"
	pay.Args.Field("box").Default = json.RawMessage(`{"name":"box","price":3}`)
	pay.Args.Field("sizes").Default = json.RawMessage(`[1,2.5]`)
	return Env{Names: new(Names), Args: pay.Args, Result: pay.Result, Params: scanned.Tools[1].Args, Tools: []string{"pay", "settings", "tempo_*"}}
})

// compileDyn compiles an expression of any type to a function that returns a dyn.
func compileDyn(source string, env Env, diags *diag.List) *Program {
	c := newCompiler(model.Expr{Text: source}, env, diags)
	if !c.parse() || !c.check() {
		return nil
	}
	return c.program(c.dyn(c.place(c.tree.Expr())))
}

// An outcome is what a compiled expression did with one input.
type outcome struct {
	value  string // as show writes it, or "error"
	err    string
	allocs string
}

func harnessSource(t *testing.T, programs []*Program) []byte {
	t.Helper()
	file := jen.NewFilePathName("github.com/guardgen/guardgen/generator/internal/celgo/testdata/harness", "main")
	returns := map[model.Kind]string{model.Bool: "bool", model.Int: "int64", model.Float: "float64", model.Array: "[]string", dynKind: "any"}
	declared := map[string]bool{}
	var runs []jen.Code
	for i, p := range programs {
		for name, decl := range p.Decls {
			if !declared[name] {
				declared[name] = true
				file.Add(decl)
			}
		}
		name := fmt.Sprint("expr", i)
		file.Func().Id(name).Op("(c *Call, args *Args, result **Item, params *Params)").Params(jen.Id(returns[p.Returns]), jen.Error()).Block(p.Body...)
		runs = append(runs, jen.Id("run").Call(jen.Id(name), jen.Id("inputs")))
	}
	file.Func().Id("runAll").Op("(inputs []Args)").Block(runs...)
	var source bytes.Buffer
	if err := file.Render(&source); err != nil {
		t.Fatalf("%.2000v", err)
	}
	return source.Bytes()
}

// execute vets and runs the programs, and returns the outcome of each on each input.
func execute(t *testing.T, programs []*Program, inputs ...any) [][]outcome {
	t.Helper()
	dir := t.TempDir()
	harness := must(filepath.Abs("testdata/harness"))
	source, overlay := filepath.Join(dir, "exprs.go"), filepath.Join(dir, "overlay.json")
	for file, data := range map[string][]byte{
		source:  harnessSource(t, programs),
		overlay: must(json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(harness, "exprs.go"): source}})),
	} {
		if err := os.WriteFile(file, data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var out []byte
	for _, verb := range []string{"vet", "run"} {
		var err error
		cmd := exec.Command("go", verb, "-overlay", overlay, ".")
		cmd.Dir, cmd.Stdin = harness, bytes.NewReader(must(json.Marshal(inputs)))
		out, err = cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("go %s: %v\n%s", verb, err, out[max(0, len(out)-4000):])
		}
	}
	var all []outcome
	for line := range strings.Lines(string(out)) {
		var o outcome
		o.allocs, o.value, _ = strings.Cut(strings.TrimSpace(line), " ")
		if text, failed := strings.CutPrefix(o.value, "error: "); failed {
			o.value, o.err = "error", text
		}
		all = append(all, o)
	}
	if len(all) != len(programs)*len(inputs) {
		t.Fatalf("%d outcomes for %d programs on %d inputs", len(all), len(programs), len(inputs))
	}
	return slices.Collect(slices.Chunk(all, len(inputs)))
}

var oracleEnv = sync.OnceValue(func() *cel.Env {
	count := cel.MemberOverload("count", []*cel.Type{cel.DynType, cel.StringType}, cel.IntType,
		cel.BinaryBinding(func(_, name ref.Val) ref.Val { return types.Int(len(name.(types.String))) }))
	return must(cel.NewEnv(ext.Strings(), cel.EnableIdentifierEscapeSyntax(), cel.Function("count", count)))
})

// oracle returns cel-go's evaluation of an expression, in the harness's words.
func oracle(source string) (func(args any) string, error) {
	parsed, issues := oracleEnv().Parse(source)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	program, err := oracleEnv().Program(parsed)
	return func(args any) string {
		out, _, err := program.Eval(map[string]any{
			"args": args, "now": time.Unix(1720000000, 0).UTC(),
			"result": map[string]any{"name": "receipt", "price": 1.5},
			"params": map[string]any{"blocked": []string{"a", "eve"}, "cap": 2.5},
			"run":    map[string]any{"principal": "ann", "roles": []string{"teller"}, "calls": 3, "tainted": true},
			"tool":   map[string]any{"name": "pay", "effect": "write"},
		})
		if err != nil {
			return "error"
		}
		return show(out)
	}, err
}

// show writes one of cel-go's values as the harness writes a dyn.
func show(v ref.Val) string {
	var parts []string
	switch v := v.(type) {
	case traits.Lister:
		for it := v.Iterator(); it.HasNext() == types.True; {
			parts = append(parts, show(it.Next()))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case traits.Mapper:
		for it := v.Iterator(); it.HasNext() == types.True; {
			key := it.Next()
			parts = append(parts, show(key)+":"+show(v.Get(key)))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, " ") + "}"
	case types.Timestamp:
		return v.UTC().Format(time.RFC3339Nano)
	case types.Null:
		return "<nil>(<nil>)"
	case types.Bytes:
		return fmt.Sprintf("bytes(%x)", []byte(v))
	case ref.Type:
		return fmt.Sprintf("celrt.Type(%q)", v.TypeName())
	}
	return fmt.Sprintf("%T(%#[1]v)", v.Value())
}

package celgo

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"

	"github.com/guardgen/guardgen/generator/internal/model"
)

func TestReads(t *testing.T) {
	env := Env{Args: &model.Type{Kind: model.Object, Extra: &model.Type{}, ExtraField: "Extra"}}
	for source, want := range map[string][]string{
		`args.a == true`:                            {"a boolean"},
		`1 < args.a['b-c'].d`:                       {"a.b-c.d number"},
		`args.a in ['x', 2]`:                        {"a string", "a number"},
		`true in args.a`:                            {"a.[] boolean"},
		`args.a[0] == 1 || args.b[args.c] == 1`:     {"a.[] number", "b.* number"},
		`args.a.map(x, x.n).exists(n, n == 1)`:      {"a.[].n number"},
		`[args.a, args.b].exists(v, v == false)`:    {"a boolean", "b boolean"},
		`(has(args.a) ? args.a : args.b) == 2.5`:    {"a number", "b number"},
		`args.a.exists(args, args.n == 1)`:          {"a.[].n number"},
		`int(args.a) == 1 && has(args.b) == true`:   nil,
		`args.a == args.b && size(args.c) == 1 + 1`: nil,
	} {
		var got []string
		for _, read := range mustCompile(t, source, env, Bool).Uses.Reads {
			if read.ComparedWith != "" {
				got = append(got, strings.Join(read.Path, ".")+" "+read.ComparedWith)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s compares %q, want %q", source, got, want)
		}
	}
}

func randomCondition(r *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	if depth == 0 {
		return pick(
			fmt.Sprint("args.n ", pick("<", "<=", "==", "!=", ">", ">="), " ", r.IntN(3)),
			fmt.Sprint(r.IntN(3), " ", pick("<", ">="), " args.n"),
			"args.s "+pick("== 'a'", "!= 'b'", "in ['a', 'b']"),
			"args.b",
		)
	}
	a, b := randomCondition(r, r.IntN(depth)), randomCondition(r, depth-1)
	return "(" + pick(a+" && "+b, a+" || "+b, "!("+a+")", "args.b ? "+a+" : "+b) + ")"
}

// TestPossibleOutcomes compares the prover with cel-go on every input that can matter.
func TestPossibleOutcomes(t *testing.T) {
	env := Env{Args: &model.Type{Kind: model.Object, Fields: []*model.Field{
		{Name: "n", GoName: "N", Type: intType}, {Name: "s", GoName: "S", Type: stringType}, {Name: "b", GoName: "B", Type: boolType},
	}}}
	oracle := must(cel.NewEnv(cel.Variable("args", cel.DynType)))
	r, proofs := rand.New(rand.NewPCG(1, 2)), 0
	for range 400 {
		source := randomCondition(r, 3)
		parsed, _ := oracle.Parse(source)
		program, seen := must(oracle.Program(parsed)), map[bool]bool{}
		for i := range 5 * 3 * 2 {
			out, _, err := program.Eval(map[string]any{"args": map[string]any{"n": i%5 - 1, "s": []string{"a", "b", "c"}[i%3], "b": i%2 == 0}})
			if err != nil {
				t.Fatal(source, err)
			}
			seen[out == types.True] = true
		}
		got := mustCompile(t, source, env, Bool)
		if got.NeverTrue == seen[true] || got.NeverFalse == seen[false] {
			t.Errorf("%s: never true %t, never false %t, but cel-go gives %v", source, got.NeverTrue, got.NeverFalse, seen)
		}
		if got.NeverTrue {
			proofs++
		}
	}
	if proofs == 0 {
		t.Error("no condition was impossible")
	}
}

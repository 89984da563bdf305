package celgo

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
)

func mustCompile(t *testing.T, source string, env Env, want Want) *Program {
	t.Helper()
	var diags diag.List
	p := Compile(model.Expr{Text: source}, env, want, &diags)
	if p == nil {
		t.Fatalf("%s: %s", source, diags.Error())
	}
	return p
}

func sharedEnv() Env {
	env := harnessEnv()
	env.Shared, env.Tool, env.Effect = true, "pay", "write"
	return env
}

const sample = `{
	"i": 4000, "port": 443, "amount": 1500.5, "ratio": 0.1, "s": "hunter2", "color": "red", "limit": 900, "t": "2024-07-03T09:00:00Z",
	"tags": ["x", "see https://a.example/b, or (c.example)."], "ints": [1, 20], "floats": [1e21, 0.5, -0.0], "colors": ["red"], "labels": {"env": "prod"},
	"items": [{"name": "a", "price": 1}, {"name": "b", "price": 20}], "holes": [null, "h"],
	"any": {"whole": 5.0, "part": 2.5, "list": [1, 2.0]}, "raw": {"big": 9007199254740993, "whole": 1e2}, "open": {"path": "p", "other": {"mode": 6, "paths": 1}}
}`

// TestValues covers what cel-go cannot judge: where guardgen adds to CEL.
func TestValues(t *testing.T) {
	t.Parallel()
	const yes, no = "bool(true)", "bool(false)"
	cases := []struct {
		want          Want
		source, value string
		free          bool // makes no allocation
	}{
		{Bool, `args.amount > 1000 && !(args.s in params.blocked)`, yes, true},
		{Bool, `args.color in ['red', 'blue'] && args.port in [80, 443] && args.port > 1`, yes, true},
		{Bool, `has(args.memo) && size(args.memo) > 3 || args.limit < 5`, no, true},
		{Bool, `args.memo == '' || args.limit > 5`, yes, true},
		{Bool, `args.i * 2 + 1 > 8 * 1000 && args.amount / 2 > args.fee`, yes, true},
		{Bool, `args.items.exists(x, x.price > 10) && args.ints.all(n, n * 1000 > 0)`, yes, true},
		{Bool, `args.s.lowerAscii().startsWith('hunt') && args.s.matches('^[a-z]+\\d$')`, yes, true},
		{Bool, `int(args.amount) == 1500 && double(args.i) > 1 && args.ratio == 0.1`, yes, true},
		{Bool, `now.getHours('Europe/Berlin') == 11 && now - args.t < duration('1h')`, yes, true},
		{Bool, `args.labels.env == 'prod' && 'teller' in run.roles && run.count('tempo_x') > 0`, yes, true},
		{Bool, `args.s == args.open.mode || args.open.mode > args.i`, no, true},
		{Bool, `args.any.whole * 2 == 10 && args.any.part * 2 == 5 && args.any.list[1] % 2 == 0`, yes, false},
		{Bool, `args.raw.big - 9007199254740992 == 1 && type(args.raw.whole) == int`, yes, false},
		{Bool, `args.open['paths'] == 1 && !has(args.open.force) && size(args.open) == 3 && args.open.exists(k, k == 'mode')`, yes, false},
		{Bool, `args.box.price == 3 && args.sizes == [1, 2.5] && args.page == 7 && has(args.page)`, yes, false},
		{Bool, `args.items.exists(tool, tool.name == 'a')`, yes, true},
		{Bool, `args.memo == ''`, `"args.memo is absent"`, true},
		{Bool, `int(args.s) > 0`, `"a string is not an int"`, false},
		{Bool, `args.labels[args.s] == ''`, `"a map has no such key"`, true},
		{Bool, `now.getHours(args.s) > 0`, `"a time zone is unknown"`, false},
		{Bool, `args.fee * 0 / 0 > 1`, no, true},
		{Bool, `args.any.part`, `"a value has the wrong type for its operation"`, false},
		{Number, `args.amount`, "float64(1500.5)", true},
		{Number, `args.port`, "int64(443)", true},
		{Number, `has(args.limit) ? args.limit : 1`, "int64(900)", true},
		{Number, `args.any.whole`, "float64(5)", false},
		{Strings, `result.name`, `[]string([]string{"receipt"})`, false},
		{Strings, `args.items.filter(x, x.price > 5).map(x, x.name)`, `[]string([]string{"b"})`, false},
		{Strings, `args.tags.map(x, urls(x))`, `[]string([]string{"https://a.example/b", "c.example"})`, false},
		{Strings, `[args.floats, args.ints, args.colors, args.holes]`, `[]string([]string{"1000000000000000000000", "0.5", "0", "1", "20", "red", "h"})`, false},
		{Strings, `args.raw.big`, `[]string([]string{"9007199254740993"})`, false},
		{Strings, `args.any`, `"a value has the wrong type for its operation"`, false},
	}
	var programs []*Program
	for _, c := range cases {
		programs = append(programs, mustCompile(t, c.source, harnessEnv(), c.want))
	}
	programs = append(programs, mustCompile(t, `args.total > 5`, sharedEnv(), Bool))
	outcomes := execute(t, append(programs, documented(t)...), json.RawMessage(sample))
	for i, c := range cases {
		got := outcomes[i][0]
		if got.value != c.value && got.err != c.value || c.free && got.allocs != "0" {
			t.Errorf("%s gives %+v, want %s (free of allocation: %t)", c.source, got, c.value, c.free)
		}
	}
	if got := outcomes[len(cases)][0]; got.err != `"args.total is absent"` {
		t.Errorf("reading an argument that the tool lacks gives %+v", got)
	}
	for i, got := range outcomes[len(programs):] {
		if got[0].err != "" {
			t.Errorf("sample %d of the manual fails: %s", i+1, got[0].err)
		}
	}
}

func body(p *Program) string {
	lines := strings.Split(jen.Func().Id("f").Params().Block(p.Body...).GoString(), "\n")
	return strings.ReplaceAll(strings.TrimSpace(strings.Join(lines[1:len(lines)-1], "\n")), "\n\t", "\n")
}

// documented compiles the manual's samples, and checks the Go that it shows for them.
func documented(t *testing.T) (programs []*Program) {
	t.Helper()
	manual := string(must(os.ReadFile("../../../docs/expressions.md")))
	for _, m := range regexp.MustCompile("(?s)```cel\n(.*?)\n```(?:\n\n```go\n(.*?)\n```)?").FindAllStringSubmatch(manual, -1) {
		for source := range strings.SplitSeq(m[1], "\n\n") {
			p := mustCompile(t, source, harnessEnv(), Bool)
			if m[2] != "" && body(p) != m[2] {
				t.Errorf("the manual should show for %s:\n%s", source, body(p))
			}
			programs = append(programs, p)
		}
	}
	if len(programs) == 0 {
		t.Error("the manual has no samples")
	}
	return programs
}

func TestSharedRules(t *testing.T) {
	for source, want := range map[string]string{
		`has(args.total) && args.total > run.calls`:             "return false, nil | [] [total total]",
		`tool.name == 'settings' && args.s > 5`:                 "return false, nil | [] []",
		`tool.name.startsWith('te') ? args.s > 5 : args.b`:      "return args.B, nil | [b] []",
		`!(tool.effect in ['write']) && args.s > 5 || args.b`:   "return args.B, nil | [b] []",
		`tool.name == 'pay' && args.amount > 5`:                 "return args.Amount > 5.0, nil | [amount] []",
		`args.ints.exists(n, tool.effect == 'read' && n > 'a')`: "return slices.ContainsFunc(args.Ints, func(n int64) bool {\n\treturn false\n}), nil | [ints] []",
	} {
		p := mustCompile(t, source, sharedEnv(), Bool)
		missing := []string{}
		for _, ref := range p.Uses.Missing {
			missing = append(missing, ref.Name)
		}
		if got := fmt.Sprint(body(p), " | ", p.Uses.Found, missing); got != want || p.Uses.Calls || p.AlwaysFalse != strings.HasPrefix(want, "return false") {
			t.Errorf("%s gives %s (%+v), want %s", source, got, p.Uses, want)
		}
	}
}

func TestSharedRuleNeedsOneEnumToMatch(t *testing.T) {
	var enums Enums
	var diags diag.List
	for _, value := range []string{`"fast"`, `"force"`, ""} {
		args := &model.Type{Kind: model.Object, Name: "Args"}
		if value != "" {
			mode := &model.Type{Kind: model.String, Constraints: model.Constraints{Enum: []json.RawMessage{json.RawMessage(value)}}}
			args.Fields = []*model.Field{{Name: "mode", GoName: "Mode", Type: mode}}
		}
		rule := model.Expr{Text: `has(args.mode) && args.mode in ['force', 'frce']`}
		if Compile(rule, Env{Args: args, Shared: true, Enums: &enums}, Bool, &diags) == nil {
			t.Fatal(diags.Error())
		}
	}
	enums.Report(&diags)
	if got := diags.Error(); !strings.Contains(got, `"frce" is not`) || strings.Contains(got, `"force" is not`) {
		t.Errorf("got:\n%s", got)
	}
}

func TestUses(t *testing.T) {
	for source, want := range map[string]Uses{
		`tool.name == 'pay'`:                           {},
		`run.principal in run.roles || run.tainted`:    {Principal: true, Roles: true, Tainted: true},
		`args.tags.all(x, run.count(x) < run.calls)`:   {Args: true, Calls: true, CountsAny: true},
		`run.count('tempo_a') > run.count('pay')`:      {Counts: []string{"pay", "tempo_a"}},
		`result.price > params.cap && now > args.t`:    {Result: true, Params: true, Now: true, Args: true},
		`args.items.exists(run, run.name == 'a')`:      {Args: true},
		`args.limit > run.calls || args.memo == 'abc'`: {Args: true, Calls: true},
	} {
		got := mustCompile(t, source, harnessEnv(), Bool).Uses
		got.Reads = nil // which TestReads covers
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s uses %+v, want %+v", source, got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	env := harnessEnv()
	env.Result = nil
	// The caret marks where the error must point.
	for marked, want := range map[string]string{
		`'é' == 'è' || args.^amont > 1`:      `args has no field "amont"; did you mean "amount"?`,
		`has(args.item.^nme)`:                `args.item has no field "nme"; did you mean "name"?`,
		`args.items.all(x, x.^prize > 1)`:    `did you mean "price"?`,
		`args.^dry_run`:                      `did you mean ['dry-run']?`,
		`args[^'amont'] > 1`:                 `did you mean "amount"?`,
		`args.open.^paht == ''`:              `did you mean "path"? If not, declare it, or write ['paht']`,
		`run.^principle == ''`:               `did you mean "principal"?`,
		`^amount > 1`:                        `did you mean args.amount?`,
		`^arg.amount > 1`:                    `did you mean "args"?`,
		`args.s == ^prod`:                    `put quotes around a string`,
		`^result.name == ''`:                 `only ensures and vouches see it`,
		`args.s.^startswith('a')`:            `did you mean startsWith()?`,
		`args.s.^substring(1) == ''`:         `function substring() is not supported`,
		`args.s ^> 1`:                        `operator > does not apply to string and int`,
		`args.i ^* args.amount > 1`:          `converting with int(), double()`,
		`args.i.^startsWith('a')`:            `there is no int.startsWith(string); use string.startsWith(string)`,
		`'a' ^in args.s`:                     `text.contains(part)`,
		`args.tags.^length > 1`:              `use size()`,
		`args.i ^= 1`:                        `compare with ==`,
		`args.b ^and args.b`:                 `write && for and`,
		"args.b &&\n  args.i >^":             `ends too soon`,
		`^ `:                                 `the expression is empty`,
		`^args.amount`:                       `has type double, and must be true or false`,
		`args.color == ^'rde'`:               `"rde" is not a value of the enum, so it never matches; did you mean "red"?`,
		`args.color in ['red', ^'green']`:    `use one of blue, red`,
		`^'green' in args.colors`:            `not a value of the enum`,
		`args.colors.all(x, ^'Red' != x)`:    `did you mean "red"?`,
		`tool.effect == ^'destructve'`:       `did you mean "destructive"?`,
		`tool.name in ['tempo_x', ^'pya']`:   `no tool is named "pya"; did you mean "pay"?`,
		`run.count(^'setings') > 0`:          `did you mean "settings"?`,
		`has(run.^principal)`:                `always present`,
		`args.^memo != null`:                 `with has()`,
		`args.s.matches(args.^s)`:            `must be a constant`,
		`args.s.matches(^'(')`:               `missing closing )`,
		`now.getHours(^'Europe/Berln') > 9`:  `unknown time zone`,
		`now - args.t > duration(^'2 days')`: `is not a duration`,
	} {
		var diags diag.List
		p := Compile(model.Expr{Text: strings.Replace(marked, "^", "", 1)}, env, Bool, &diags)
		if all := diags.All(); p != nil || len(all) != 1 || all[0].Pos.Col != strings.Index(marked, "^")+1 || !strings.Contains(all[0].Message, want) {
			t.Errorf("%s gives %q, want one error with %q", marked, diags.Error(), want)
		}
	}
}

func TestMistakesComeInOnePass(t *testing.T) {
	var diags diag.List
	Compile(model.Expr{Text: `args.amont > 1 && args.s > 1 && prams.cap > 1`}, harnessEnv(), Bool, &diags)
	if len(diags.All()) != 3 {
		t.Errorf("want three errors, got:\n%s", diags.Error())
	}
}

// FuzzCompile checks that any text ends in an error or in Go that parses.
func FuzzCompile(f *testing.F) {
	for _, g := range []grammar{leaves, forms} {
		for _, list := range g {
			for form := range strings.SplitSeq(list, " ; ") {
				f.Add(hole.ReplaceAllString(spellForUs.Replace(form), "args.any"))
			}
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		var diags diag.List
		if p := compileDyn(source, sharedEnv(), &diags); (p == nil) != diags.Failed() || p != nil && body(p) == "" {
			t.Errorf("%q gives %v and %q", source, p, diags.Error())
		}
	})
}

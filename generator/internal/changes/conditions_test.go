package changes

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/internal/replay"
	"github.com/guardgen/guardgen/internal/testenv"
)

// compareEdit commits one manifest, and compares another with it.
func compareEdit(t *testing.T, before, after string) (*Diff, *engines) {
	t.Helper()
	root, old := t.TempDir(), t.TempDir()
	put(t, root, map[string]string{"guardgen.yaml": before})
	put(t, old, map[string]string{"guardgen.yaml": before})
	testenv.Command(t, root, "git", "init", "-q")
	testenv.Command(t, root, "git", "add", ".")
	testenv.Command(t, root, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "first")
	put(t, root, map[string]string{"guardgen.yaml": after})
	o := Options{Dir: root, Ref: "HEAD", Log: io.Discard}
	d, err := Compare(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	both := newEngines(t.Context(), o, filepath.Clean(old), root)
	t.Cleanup(func() { _ = both.close() })
	return d, both
}

const drawnArgs = `{n: {type: integer, minimum: 0, maximum: 4}, x: {type: number, exclusiveMinimum: 0, maximum: 2, optional: true},
      s: {type: string, optional: true}, e: {type: string, enum: [a, b, c], default: a}, b: {type: boolean}}`

// domain has a value of each argument in every class that the drawn tests can tell apart.
var domain = map[string][]string{
	"n": {"0", "1", "2", "3", "4"}, "x": {"", "0.5", "1", "1.25", "1.5", "2"}, "e": {"", `"b"`, `"c"`}, "b": {"true", "false"},
	"s":          {"", `"0"`, `"a"`, `"aa"`, `"ab"`, `"abz"`, `"az"`, `"z"`},
	"undeclared": {"", "0", "1", "2", `"1"`, `"a"`, `"z"`, "true", "null"}, // it is not declared
}

func drawTest(r *rand.Rand, name string) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	compared := pick("<", "<=", "==", "!=", ">=", ">")
	tests := map[string][]string{
		"n":          {"args.n " + compared + " " + pick("0", "1", "2", "4", "7"), pick("1", "3") + " " + compared + " args.n", "args.n in [1, 3]"},
		"x":          {"args.x " + compared + " " + pick("0", "1", "1.5"), "has(args.x)"},
		"s":          {"args.s == " + pick("'a'", "'ab'"), "args.s.startsWith(" + pick("'a'", "'ab'") + ")", "args.s in ['a', 'ab']", "has(args.s)", "args.s " + compared + " 'ab'"},
		"e":          {"args.e " + pick("==", "!=") + " " + pick("'a'", "'b'"), "args.e in ['a', 'c']"},
		"b":          {"args.b", "args.b == false"},
		"undeclared": {"args.undeclared " + compared + " 1", "args.undeclared == 'a'", "has(args.undeclared)"},
	}
	return pick(tests[name]...)
}

func drawCondition(r *rand.Rand, names []string, depth int) string {
	if depth == 0 {
		return drawTest(r, names[r.IntN(len(names))])
	}
	a, b := drawCondition(r, names, r.IntN(depth)), drawCondition(r, names, depth-1)
	return "(" + []string{a + " && " + b, a + " || " + b, "!(" + a + ") && " + b, "!(" + b + ")"}[r.IntN(4)] + ")"
}

// everyCall returns a call for each combination of values of some arguments.
func everyCall(tool string, names []string) (calls []replay.Call) {
	all := []map[string]json.RawMessage{{"n": json.RawMessage("0"), "b": json.RawMessage("true")}}
	for _, name := range names {
		var longer []map[string]json.RawMessage
		for _, args := range all {
			for _, value := range domain[name] {
				more := maps.Clone(args)
				if value != "" {
					more[name] = json.RawMessage(value)
				}
				longer = append(longer, more)
			}
		}
		all = longer
	}
	for _, args := range all {
		text, _ := json.Marshal(args)
		calls = append(calls, replay.Call{Tool: tool, Args: text})
	}
	return calls
}

func TestEditedConditionsAgreeWithExhaustiveReplay(t *testing.T) {
	t.Parallel()
	const pairs = 200
	r := rand.New(rand.NewPCG(16, 5))
	var manifest strings.Builder
	var used [][]string
	var edits []string
	manifest.WriteString("version: 1\npackage: m\ntools:\n")
	for i := range pairs {
		names := slices.Sorted(maps.Keys(domain))
		r.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		names = names[:1+r.IntN(3)]
		a, b, c := drawCondition(r, names, r.IntN(3)), drawCondition(r, names, r.IntN(2)), drawCondition(r, names, 0)
		edit := []string{
			"‹" + a + "¦" + b + "›", a + " && ‹" + b + "¦" + c + "›", a + "‹¦ || " + b + "›",
			"‹!(" + a + " && " + b + ")¦!(" + b + ") || !(" + a + ")›",
		}[r.IntN(4)]
		used, edits = append(used, names), append(edits, edit)
		fmt.Fprintf(&manifest, "  t%d:\n    effect: read\n    external: true\n    args: %s\n    rules: [{id: r, %s: %q}]\n",
			i, drawnArgs, []string{"ask", "deny"}[r.IntN(2)], edit)
	}
	alternatives := regexp.MustCompile(`‹(.*?)¦(.*?)›`)
	d, both := compareEdit(t, alternatives.ReplaceAllString(manifest.String(), "$1"), alternatives.ReplaceAllString(manifest.String(), "$2"))
	said := map[string]Change{}
	for _, c := range d.Changes {
		said[c.Subject] = c
	}

	counts := map[Direction]int{}
	for i, names := range used {
		tool := fmt.Sprint("t", i)
		before, after, err := both.decide(replay.Trace{Calls: everyCall(tool, names)})
		if err != nil {
			t.Fatal(err)
		}
		truth := same
		for k := range before {
			switch moved := slices.Index(strictness, after[k].Verdict) - slices.Index(strictness, before[k].Verdict); {
			case moved < 0:
				truth = Looser
			case moved > 0 && truth == same:
				truth = Tighter
			}
		}
		got := said["tool "+tool]
		counts[got.Direction]++
		// An undeclared argument has values that the domain lacks, such as one under a key in another case.
		beyondDomain := slices.Contains(names, "undeclared") && truth != Looser
		if got.Direction != truth && got.Direction != Unknown && !beyondDomain {
			t.Errorf("%s: diff says %q, and replay %q", edits[i], got.Direction, truth)
		}
		if (got.Direction == Looser) != (got.Witness != "" && (&judge{engines: both}).isLooser(got.Witness, "r")) {
			t.Errorf("%s: %q has the witness %q", edits[i], got.Direction, got.Witness)
		}
		if got.Direction == Unknown {
			t.Logf("undecided: %s", edits[i])
		}
	}
	t.Logf("of %d pairs, %d are looser, %d tighter, %d the same and %d unknown", pairs, counts[Looser], counts[Tighter], counts[same], counts[Unknown])
	if counts[Unknown] > pairs/20 || min(counts[Looser], counts[Tighter], counts[same]) < pairs/10 {
		t.Errorf("too few pairs were decided, or too few of some kind: %v", counts)
	}
}

func TestWitnessesPassTheOtherGates(t *testing.T) {
	t.Parallel()
	const manifest = `version: 1
package: m
params: {blocked: {type: array, items: {type: string}, default: []}}
budgets: {daily: {max: 20000, per: principal}}
rules:
  - {id: shared, deny: "has(args.region) && args.region ‹!= 'eu'|== 'cn'›"}
tools:
  list: {effect: read, trust: trusted, args: {to: {type: string}}}
  pay:
    effect: destructive
    roles: [teller]
    after: [{tool: list, key: to}]
    args:
      to: {type: string, pattern: '^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$', origin: account}
      amount: {type: number, exclusiveMinimum: 0}
      memo: {type: string, maxLength: 140, optional: true}
      region: {type: string, optional: true}
      where: {type: object, optional: true, properties: {city: {type: string}, zip: {type: integer}}}
    result: {type: object, properties: {fee: {type: integer}}}
    spends: {daily: args.amount}
    rules:
      - {id: blocked, deny: args.to in params.blocked}
      - {id: large, ask: args.amount > ‹1000|5000›}
      - {id: country, deny: "args.to.startsWith('‹R|RU›')"}
      - {id: tainted, ask: "run.tainted && args.amount > ‹10|20›"}
      - {id: boss, ask: "args.amount == 7‹| && !('boss' in run.roles)›"}
      - {id: memo, deny: "has(args.memo) && size(args.memo) > ‹20|30›"}
      - {id: long, deny: "has(args.memo) && size(args.memo) > ‹140|150›"}
      - {id: often, deny: "run.count('list') > ‹2|3›"}
      - {id: city, deny: "has(args.where) && args.where.city in ['a'‹, 'b'|›]"}
      - {id: pattern, deny: "has(args.memo) && args.memo.matches('‹^q|^qq›')"}
      - {id: beside, deny: "has(args.memo) && args.memo.contains('z') && args.amount < ‹1|2›"}
    ensures:
      - {id: fee, holds: result.fee < ‹5|9›}
`
	d, _ := compareEdit(t, side(manifest, 0), side(manifest, 1))
	got := map[string]Direction{}
	for _, c := range d.Changes {
		got[strings.Fields(c.Text)[4]] = c.Direction
	}
	want := map[string]Direction{
		"shared": Looser, "large": Looser, "country": Looser, "tainted": Looser, "boss": Looser, "memo": Looser,
		"often": Looser, "city": Looser, "fee": Looser, "pattern": Looser, "beside": Tighter,
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v\n%s", got, d.Text())
	}
}

// The manifest names no package, so its name comes from the repository's folder.
func TestEditsOfClaimsParamsAndText(t *testing.T) {
	t.Parallel()
	edits := []struct {
		condition string
		want      Direction
	}{
		{"‹size(args.list) > 2|args.list.size() >= 3›", same},
		{"‹args.to == ''|size(args.to) == 0›", same},
		{"run.claims.tier ‹!= 'a'|== 'b'›", same},
		{"‹!(has(run.claims.level) && run.claims.level >= 3)|run.claims.level < 3›", same},
		{"‹|has(run.claims.level) && ›run.claims.level < 3", Looser},
		{"‹has(run.claims.level) && |›run.claims.level < 3", Tighter},
		{"‹args.amount > params.cap|params.cap < args.amount›", same},
		{"‹args.amount > params.cap|!(args.amount <= params.cap)›", same},
		{"args.amount ‹>|>=› params.cap", Tighter},
		{"args.amount ‹>=|>› params.cap", Looser},
		{"args.amount > params.cap‹| && args.n > 1›", Looser},
		{"args.amount > ‹params.cap|900›", Looser},
		{"args.amount > ‹params.cap|10›", Unknown}, // the program may set a lower cap
		{"‹args.to != run.claims.tenant|!(run.claims.tenant == args.to)›", same},
		{"args.to != run.claims.tenant‹| && args.n > 2›", Looser},
		{"args.to.contains('x')‹| && args.n > 2›", Looser},
		{"args.to.contains('‹x|xy›')", Looser},
		{"args.to.matches('^rm')‹| && args.n > 2›", Looser},
		{"args.to > '‹2026-01-31|2026-06-30›'", Looser},
		{"args.to ‹>= 'a' && args.to < 'b'|.startsWith('a')›", same},
		{"args.to in {'a': 1‹, 'b': 2|›}", Looser},
		{"args.list.exists(x, x == 'a')‹| && args.n > 2›", Unknown}, // whose examples run out
	}
	manifest := `version: 1
claims: {level: {type: integer}, tier: {type: string, enum: [a, b]}, tenant: {type: string}}
params: {cap: {type: number, default: 50}}
tools:
`
	const args = "{amount: {type: number}, n: {type: integer, minimum: 1, maximum: 10}, to: {type: string}, list: {type: array, items: {type: string}}}"
	for i, edit := range edits {
		manifest += fmt.Sprintf("  t%d: {effect: read, args: %s, rules: [{deny: %q}]}\n", i, args, edit.condition)
	}
	d, _ := compareEdit(t, side(manifest, 0), side(manifest, 1))
	said := map[string]Direction{}
	for _, c := range d.Changes {
		said[c.Subject] = c.Direction
	}
	if said["all tools"] != same {
		t.Errorf("only conditions were edited:\n%s", d.Text())
	}
	for i, edit := range edits {
		if got := said[fmt.Sprint("tool t", i)]; got != edit.want {
			t.Errorf("%s is %q, want %q", edit.condition, got, edit.want)
		}
	}
}

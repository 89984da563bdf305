package celgo

import (
	"flag"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

var seed = flag.Uint64("seed", 1, "the seed of the random expressions and inputs")

// A grammar lists, for each type, the forms of its expressions, between " ; ".
// In a form, $T stands for an expression of type T; $B:I for a bool in which a
// macro's variable x is an int; and 5~ for a literal that guardgen adapts to a
// double, and that cel-go is given as 5.0.
type grammar map[string]string

// The types are Bool, Int, Uint, Float, String, bYtes, Time, duRation, Dyn,
// List of ints, Names (a list of strings), Map of strings and Object.
var leaves = grammar{
	"B": `true ; false ; args.b ; args.flag ; args['dry-run'] ; run.tainted ; has(args.memo) ; has(args.limit) ; has(args.item) ; has(args.cc) ; has(args.note) ; has(args.owner) ; has(args.fee) ; has(args.i) ; has(args.item.next) ; has(args.item.name) ; has(args.labels.a) ; has(args.stock.red) ; 'memo' in args ; has(args.tree.a.b) ; args.color == 'red' ; args.color in ['blue'] ; 'red' in args.colors ; args.holes[0] == null ; args.holes.exists(x, x == 'a') ; args.holes.all(x, x != null && x.size() > 0) ; args.port == 80^ ; args.amount == 1~ ; args.amount in [1~, 2.5, 100~]`,
	"I": `0 ; 1 ; 2 ; (-1) ; 7 ; 9223372036854775807 ; (-9223372036854775808) ; args.i ; args.i ; args.small ; args.limit ; args.page ; args.pair[1] ; args.stock.red ; args.stock[args.s] ; args.item.count ; args.loose ; run.calls ; run.count('pay') ; size(args.tree) ; size(args.items[0]) ; size(args.byID)`,
	"U": `0u ; 1u ; 3u ; 18446744073709551615u ; args.u ; args.port ; (args.port + 1^)`,
	"F": `0.0 ; 0.0 / 0.0 ; 0.1 ; 0.2 ; (-0.0) ; 2.5 ; 1e308 ; 9007199254740992.0 ; args.amount ; args.amount ; args.ratio ; args.fee ; args.box.price ; args.sizes[0] ; params.cap ; result.price ; args.floats[0] ; (args.amount * 2~) ; (10~ * 3~ - args.amount) ; (args.b ? 1~ : args.amount)`,
	"S": `'' ; 'a' ; 'É b,C' ; '12' ; 'true' ; '1.5' ; args.s ; args.s ; args.memo ; args.owner ; args.addr ; args.labels.a ; args.item.next.name ; string(args.color) + '' ; run.principal ; tool.name + '' ; tool.effect + '' ; result.name`,
	"Y": `b'' ; b'a' ; b'\xff' ; args.data`,
	"T": `now ; args.t ; timestamp('2024-02-29T23:59:59.5+01:00') ; timestamp('9999-12-31T23:59:59Z')`,
	"R": `duration('0s') ; duration('90m') ; duration('-1.5s') ; duration('2000000h')`,
	"D": `args.any ; args.any ; args.any ; args.raw ; args.loose ; dyn([null][0]) ; dyn(args.items) ; dyn(args.holes) ; dyn(args.byID) ; dyn(args.tree) ; dyn(args.box) ; dyn(args.stock)`,
	"L": `args.ints ; args.pair ; [1, 2, 3] ; args.ints.filter(x, false)`,
	"N": `args.tags ; args.cc ; params.blocked ; run.roles ; ['a', 'b']`,
	"M": `args.labels ; {'a': 'b', 'c': ''}`,
	"O": `args.item ; args.items[0] ; args.item.next`,
}

var forms = grammar{
	"B": `($B && $B) ; ($B || $B) ; ($B && $B && $B) ; ($B || $B || $B) ; ($B && $B || $B) ; !($B) ; !($B) ; ($B ? $B : $B) ; ($B) == ($B) ; ($B) < ($B) ; ` +
		`$I == $I ; $I != $I ; $I < $I ; $I >= $F ; $I <= $U ; $U > $U ; $U == $U ; $F < $U ; $F == $F ; $F > $F ; $F <= $I ; $S == $S ; $S != $S ; $S < $S ; $Y == $Y ; $Y >= $Y ; ` +
		`$T < $T ; $T == $T ; $R > $R ; $R == $R ; $D == $D ; $D != $I ; $D == $S ; $D == null ; $D < $D ; $D > $F ; $L == $L ; $N != $N ; $N == [] ; $M == $M ; $O == $O ; ` +
		`$I in $L ; $S in $N ; $S in $M ; $D in $D ; $D in $N ; $S in $D ; $I in args.byID ; $I in [1, 2, 2] ; $I in [] ; $S in ['a', '', 'b', 'c', 'd', 'e', 'f', 'g', 'a', 'i'] ; $F in args.floats ; $O in args.items ; $T in [$T, $T] ; ` +
		`($S).contains($S) ; ($S).startsWith($S) ; ($S).endsWith($S) ; ($D).startsWith('a') ; ($S).matches('^[a-z]+$') ; matches($S, '\\d') ; bool($S) ; has(($D).a) ; has($O.count) ; has($O.price) ; ` +
		`(has(args.memo) && args.memo == $S) ; (!has(args.limit) || args.limit > $I) ; ($B && has(args.item.count) && args.item.count > 0) ; ($S in args.labels && args.labels[args.s] == 'a') ; ` +
		`($L).all(x, $B:I) ; ($L).exists(x, $B:I) ; ($L).exists_one(x, $B:I) ; ($N).all(x, $B:S) ; ($N).exists(x, $B:S) ; $M.exists(x, $B:S) ; $M.exists_one(x, $B:S) ; ($D).all(x, $B:D) ; args.items.exists(x, $B:O) ; args.stock.all(x, x != 'red') ; type($D) == type($D) ; type($D) == int ; ($B && $D)`,
	"I": `($I + $I) ; ($I - $I) ; ($I * $I) ; ($I / $I) ; ($I % $I) ; (-($I)) ; ($B ? $I : $I) ; size($S) ; size($L) ; size($M) ; size($Y) ; size($D) ; ($L)[$I] ; ($L)[0] ; int($F) ; int($U) ; int($S) ; int($T) ; int($D) ; $O.count ; {1: 2, 3: $I}[$I] ; ` +
		`($T).getFullYear() ; ($T).getMonth() ; ($T).getDate('-08:00') ; ($T).getDayOfMonth() ; ($T).getDayOfWeek('Asia/Tokyo') ; ($T).getDayOfYear() ; ($T).getHours('Europe/Berlin') ; ($T).getHours() ; ($T).getMinutes('+05:45') ; ($T).getSeconds() ; ($T).getMilliseconds() ; ($R).getHours() ; ($R).getSeconds() ; ($R).getMilliseconds()`,
	"U": `($U + $U) ; ($U - $U) ; ($U * $U) ; ($U / $U) ; ($U % $U) ; uint($I) ; uint($F) ; uint($S)`,
	"F": `($F + $F) ; ($F - $F) ; ($F * $F) ; ($F / $F) ; (-($F)) ; ($B ? $F : $F) ; double($I) ; double($U) ; double($S) ; double($D) ; $O.price`,
	"S": `($S + $S) ; ($B ? $S : $S) ; ($S).lowerAscii() ; ($S).upperAscii() ; ($S).trim() ; ($S).replace($S, $S) ; ($S).replace($S, $S, $I) ; ($N)[$I] ; ($N)[0] ; $M[$S] ; $O.name ; args.byID[$I] ; string($I) ; string($U) ; string($F) ; string($B) ; string($Y) ; string($T) ; string($R) ; string($D)`,
	"Y": `($Y + $Y) ; bytes($S)`,
	"T": `($T + $R) ; ($R + $T) ; ($T - $R) ; timestamp($I) ; timestamp(string($T)) ; ($B ? $T : $T)`,
	"R": `($R + $R) ; ($R - $R) ; ($T - $T) ; duration(string($I) + 's')`,
	"D": `dyn($I) ; dyn($F) ; dyn($U) ; dyn($S) ; dyn($B) ; dyn($L) ; dyn($M) ; dyn($O) ; dyn($T) ; dyn($R) ; ($D).a ; ($D)[0] ; ($D)[$D] ; dyn($D + $D) ; dyn($D - $D) ; dyn($D * $D) ; dyn($D / $D) ; dyn($D % $D) ; dyn(-($D)) ; ($B ? $D : $D) ; dyn([$D, $I, $S]) ; dyn({'a': $D, 'b': $I}) ; dyn(args.items.filter(x, $B:O)) ; dyn(($L).map(x, [$I:I]))`,
	"L": `[$I] ; [$I, $I] ; ($L + $L) ; ($B ? $L : $L) ; ($B ? $L : []) ; ($L).map(x, $I:I) ; ($L).filter(x, $B:I) ; ($N).map(x, $B:S, $I:S)`,
	"N": `[$S, $S] ; ($N + $N) ; ($S).split($S) ; ($S).split($S, $I) ; ($N).filter(x, $B:S) ; args.items.map(x, $S:O) ; (has(args.cc) ? args.cc : $N)`,
	"M": `{'a': $S, 'b': $S} ; ($B ? $M : $M)`,
	"O": `args.items[$I] ; ($B ? $O : $O) ; $O.next ; [$O][0]`,
}

var (
	hole            = regexp.MustCompile(`\$[A-Z](:[A-Z])?`)
	spellForUs      = strings.NewReplacer("~", "", "0^", "0", "1^", "1")
	spellForOracle  = strings.NewReplacer("~", ".0", "0^", "0u", "1^", "1u")
	strs            = []string{"", "a", "a", "b", "red", " Hé,a ", "12", "-3", "true", "日本語"}
	wholeNumbers    = []int64{0, 0, 1, 1, 2, -1, 7, 100, math.MaxInt64, math.MinInt64}
	floatingNumbers = []float64{0, 1, 0.1, 2.5, -2.5, 100, 1e19, 1e308}
)

type generator struct{ *rand.Rand }

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

// expr draws an expression of a type. Bound is the type of x, if it is in scope.
func (g generator) expr(typ, bound string, depth int) string {
	if depth == 0 || g.IntN(8) == 0 {
		if typ == bound && g.IntN(3) > 0 {
			return "x"
		}
		leaf := pick(g, strings.Split(leaves[typ], " ; ")...)
		if strings.Contains(leaf, " ") {
			return "(" + leaf + ")"
		}
		return leaf
	}
	return "(" + hole.ReplaceAllStringFunc(pick(g, strings.Split(forms[typ], " ; ")...), func(h string) string {
		if len(h) > 2 {
			return g.expr(h[1:2], h[3:], depth-1)
		}
		return g.expr(h[1:], bound, depth-1)
	}) + ")"
}

func several[T any](g generator, draw func() T) []T {
	all := make([]T, g.IntN(4))
	for i := range all {
		all[i] = draw()
	}
	return all
}

func (g generator) sometimes(m map[string]any, key string, draw func() any) {
	if g.IntN(4) > 0 {
		m[key] = draw()
	}
}

func (g generator) item(depth int) map[string]any {
	item := map[string]any{"name": pick(g, strs...), "price": pick(g, floatingNumbers...)}
	g.sometimes(item, "count", func() any { return g.Int64N(3) })
	if depth > 0 {
		g.sometimes(item, "next", func() any { return g.item(depth - 1) })
	}
	return item
}

func (g generator) untyped(depth int) any {
	switch n := g.IntN(4); {
	case depth > 0 && n == 0:
		return several(g, func() any { return g.untyped(depth - 1) })
	case depth > 0 && n == 1:
		return map[string]any{"a": g.untyped(depth - 1)}
	}
	return pick[any](g, nil, true, "a", "12", int64(0), int64(1), int64(-7), 2.5)
}

// input draws arguments, as the harness gets them and as cel-go does.
func (g generator) input() (sent, seen map[string]any) {
	str := func() string { return pick(g, strs...) }
	sent = map[string]any{
		"i": pick(g, wholeNumbers...), "small": g.Int64N(5) - 2, "u": pick[uint64](g, 0, 1, 5, math.MaxUint64), "port": pick[uint64](g, 0, 80, 65535),
		"amount": pick(g, floatingNumbers...), "ratio": pick(g, 0.1, 2.5), "s": str(), "color": pick(g, "red", "blue"),
		"b": g.IntN(2) == 0, "flag": g.IntN(2) == 0, "dry-run": g.IntN(2) == 0, "data": []byte(str()), "addr": "10.0.0.1",
		"t":    time.Unix(g.Int64N(4e9), g.Int64N(1e9)).In(time.FixedZone("", 3600*g.IntN(3))),
		"ints": several(g, func() int64 { return pick(g, wholeNumbers...) }), "pair": []int64{1, g.Int64N(3)},
		"floats": several(g, func() float64 { return pick(g, floatingNumbers...) }), "tags": several(g, str),
		"colors": several(g, func() string { return pick(g, "red", "blue") }), "holes": several(g, func() any { return pick[any](g, nil, "a", "") }),
		"items": several(g, func() any { return g.item(1) }), "labels": map[string]string{"a": str(), str(): "a"},
		"stock": map[string]int64{pick(g, "red", "blue"): 2}, "byID": map[int64]string{g.Int64N(3): str()},
		"tree": map[string]any{"a": map[string]any{str(): map[string]any{}}},
		"any":  g.untyped(2), "raw": g.untyped(2), "loose": pick[any](g, int64(1), int64(2), int64(0), nil),
	}
	defaults := map[string]any{"fee": 2.0, "page": 7, "box": map[string]any{"name": "box", "price": 3.0}, "sizes": []float64{1, 2.5}}
	optional := map[string]any{
		"memo": str(), "limit": pick(g, wholeNumbers...), "owner": "o", "note": "n", "cc": several(g, str), "item": g.item(2),
		"fee": 0.5, "page": 1, "box": g.item(1), "sizes": []float64{4},
	}
	for _, key := range slices.Sorted(maps.Keys(optional)) {
		g.sometimes(sent, key, func() any { return optional[key] })
	}
	maps.Copy(defaults, sent)
	return sent, defaults
}

func TestRandomExpressionsAgreeWithCELGo(t *testing.T) {
	t.Parallel()
	const expressions, inputs = 1500, 12
	g := generator{rand.New(rand.NewPCG(*seed, 0))}
	sent, seen := make([]any, inputs), make([]any, inputs)
	for i := range inputs {
		sent[i], seen[i] = g.input()
	}
	var sources []string
	var programs []*Program
	for len(programs) < expressions {
		source := g.expr(pick(g, strings.Split("BBBBBBIIUFSSYTRDDLNMO", "")...), "", 1+g.IntN(3))
		var diags diag.List
		p := compileDyn(spellForUs.Replace(source), harnessEnv(), &diags)
		if p == nil {
			t.Fatalf("%s does not compile: %s", source, diags.Error())
		}
		sources, programs = append(sources, source), append(programs, p)
	}
	failures := 0
	for i, outcomes := range execute(t, programs, sent...) {
		evaluate := must(oracle(spellForOracle.Replace(sources[i])))
		for j, got := range outcomes {
			if got.value == "error" {
				failures++
			}
			if want := evaluate(seen[j]); got.value != want {
				t.Errorf("%s on input %d gives %s %s, and cel-go %s", sources[i], j, got.value, got.err, want)
				break
			}
		}
	}
	t.Logf("%d pairs, of which %d fail in both", expressions*inputs, failures)
	if failures > expressions*inputs/2 {
		t.Errorf("%d pairs fail, so too few values are compared", failures)
	}
}

package celrt_test

import (
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/celrt"
)

// The compiler's tests compare the rest of this package with cel-go.

func TestURLs(t *testing.T) {
	for text, want := range map[string]string{
		"See (https://a.example/x?y=1), then “b.example”. Or <c.example>!": "https://a.example/x?y=1 b.example c.example",
		"bob@x.example\tnotes.zip\u00a0x://y [[z.example]];":               "bob@x.example notes.zip x://y z.example",
		"192.0.2.1:80/a v0300.0250.0.1 192。0。2。1":                          "192.0.2.1:80/a v0300.0250.0.1 192。0。2。1",
		"a。example a．example a｡example пример.рф":                          "a。example a．example a｡example пример.рф",
		"MAILTO:bob data:,x JavaScript:f tel:1 file:x":                     "MAILTO:bob data:,x JavaScript:f tel:1 file:x",
		"[label](a.example)": "label](a.example",
		"e.g. 3.14 1.2.3 1.300.2.3 end. .profile a.b1 data: hotel:1 ... ": "",
	} {
		if got := celrt.URLs(text); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("URLs(%q) = %q, want %s", text, got, want)
		}
	}
}

func testArithmetic[T int64 | uint64](t *testing.T, toBig func(T) *big.Int, fits func(*big.Int) bool, values ...T) {
	for name, op := range map[string]struct {
		checked func(a, b T) (T, error)
		exact   func(z, a, b *big.Int) *big.Int
	}{
		"+": {celrt.Add[T], (*big.Int).Add}, "-": {celrt.Subtract[T], (*big.Int).Sub},
		"*": {celrt.Multiply[T], (*big.Int).Mul}, "/": {celrt.Divide[T], (*big.Int).Quo},
	} {
		for _, a := range values {
			for _, b := range values {
				var want *big.Int
				if name != "/" || b != 0 {
					want = op.exact(new(big.Int), toBig(a), toBig(b))
				}
				got, err := op.checked(a, b)
				if ok := want != nil && fits(want); ok != (err == nil) || ok && toBig(got).Cmp(want) != 0 {
					t.Errorf("%d %s %d = %d, %v; exactly it is %v", a, name, b, got, err, want)
				}
			}
		}
	}
}

func TestArithmeticIsExactOrFails(t *testing.T) {
	testArithmetic(t, big.NewInt, (*big.Int).IsInt64,
		0, 1, -1, 2, -2, 3037000499, 3037000500, -3037000500, 1<<32, 1<<62, -1<<62, math.MaxInt64, math.MinInt64, math.MinInt64+1)
	testArithmetic(t, func(n uint64) *big.Int { return new(big.Int).SetUint64(n) }, (*big.Int).IsUint64,
		0, 1, 2, 1<<32-1, 1<<32, 1<<63, math.MaxUint64-1, math.MaxUint64)
}

func TestDyn(t *testing.T) {
	original := func() any {
		return map[string]any{"list": []any{"a", 5.0, 2.5, json.Number("9007199254740993")}, "struct": struct{ N uint8 }{7}, "raw": json.RawMessage(`[1e2]`)}
	}
	want := map[string]any{"list": []any{"a", int64(5), 2.5, int64(9007199254740993)}, "struct": map[string]any{"N": int64(7)}, "raw": []any{int64(100)}}
	in := original()
	if got, err := celrt.Dyn(in); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
	if !reflect.DeepEqual(in, original()) {
		t.Errorf("the argument became %#v", in)
	}
	cycle := []any{nil}
	cycle[0] = cycle
	for i, bad := range []any{cycle, make(chan int), json.RawMessage(`{"secret`), json.Number("1e999")} {
		if _, err := celrt.Dyn(bad); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("bad value %d gives the error %v", i, err)
		}
	}
}

func TestTimestampIsStrict(t *testing.T) {
	for _, text := range []string{"2024-01-01T1:00:00Z", "2024-01-01T01:00:00,5Z", "2024-01-01T01:00:00+24:00", "2024-01-01T01:00:00+01:60", "0000-01-01T00:00:00Z", ""} {
		if got, err := celrt.Timestamp(text); err == nil {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}

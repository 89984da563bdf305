package codec_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/guardgen/guardgen/runtime/codec"
)

func pick(rng *rand.Rand, most int, parts ...string) string {
	var b strings.Builder
	for range rng.IntN(most + 1) {
		b.WriteString(parts[rng.IntN(len(parts))])
	}
	return b.String()
}

func read[T any](text string, f func(*codec.Reader, *T)) (v T, err error) {
	var r codec.Reader
	r.Reset([]byte(text), codec.Options{Result: true})
	f(&r, &v)
	return v, r.Finish()
}

func write[T any](v T, f func(*codec.Writer, *T)) string {
	var w codec.Writer
	f(&w, &v)
	text, _ := w.Bytes()
	return string(text)
}

func TestPatternsAgreeWithRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	atoms := []string{"a", "ab", "[ab]", "[b-d]", `\d`, "[^a]", ".", "é", "(a)", "(?:ab)", "(?i:k)", "(a|bc)", "(a+)", "$"}
	repeats := []string{"", "", "*", "+", "?", "{2}", "{1,3}", "{0}", "*?"}
	for range 4000 {
		expr := []string{"^", "^", "^", ""}[rng.IntN(4)]
		for range rng.IntN(4) {
			expr += atoms[rng.IntN(len(atoms))] + repeats[rng.IntN(len(repeats))]
		}
		expr += pick(rng, 2, "$")
		pattern, oracle := codec.NewPattern(expr), regexp.MustCompile(expr)
		for range 60 {
			s := pick(rng, 5, "a", "a", "aaa", "b", "c", "1", "é", "\n", "K", "\xff")
			got := pattern.Match(s)
			if got != oracle.MatchString(s) || got && pattern.ASCII() && strings.ContainsAny(s, "é\uFFFD") {
				t.Fatalf("%s on %q: got %t, and ASCII is %t", expr, s, got, pattern.ASCII())
			}
		}
	}
	if !codec.NewPattern(`^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$`).ASCII() || !codec.NewPattern(`^\u00e9\u{1F600}\\u$`).Match(`é😀\u`) {
		t.Error("an IBAN must run from tables, and \\u escapes must work")
	}
}

func TestNumbersAgreeWithBig(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	digits := []string{"0", "0", "0", "1", "5", "9", "25", "922337203685477580", "1844674407370955161"}
	for range 40000 {
		text := pick(rng, 1, "-") + pick(rng, 3, digits...) + pick(rng, 1, "."+pick(rng, 3, digits...)) + pick(rng, 1, "e1", "E-2", "e+20", "e-25", "e")
		v, err := codec.Parse([]byte(text), codec.Options{Result: true})
		if (err == nil) != json.Valid([]byte(text)) {
			t.Fatalf("%q: got %v", text, err)
		}
		if err != nil {
			continue
		}
		want, _ := new(big.Rat).SetString(text)
		spellings := []string{write(v, codec.WriteAny)}
		codec.Scalars(v, func(text string, _ bool) { spellings = append(spellings, text) })
		for _, spelled := range spellings {
			if got, _ := new(big.Rat).SetString(spelled); got.Cmp(want) != 0 {
				t.Fatalf("%s comes out as %s", text, spelled)
			}
		}
		if n, err := read(text, codec.ReadInt[int64]); (err == nil) != (want.IsInt() && want.Num().IsInt64()) || err == nil && n != want.Num().Int64() {
			t.Fatalf("%s as an int64: got %d, %v", text, n, err)
		}
		if n, err := read(text, codec.ReadUint[uint64]); (err == nil) != (want.IsInt() && want.Num().IsUint64()) || err == nil && n != want.Num().Uint64() {
			t.Fatalf("%s as a uint64: got %d, %v", text, n, err)
		}
		nearest, _ := strconv.ParseFloat(text, 64)
		if f, err := read(text, codec.ReadFloat[float64]); f != nearest || err != nil {
			t.Fatalf("%s as a float64: got %v, %v", text, f, err)
		}
		limit := []string{"0.05", "25", "1e-3", "9223372036854775807", "2.5e19"}[rng.IntN(5)]
		by, _ := new(big.Rat).SetString(limit)
		for keyword, holds := range map[string]bool{"multipleOf": new(big.Rat).Quo(want, by).IsInt(), "maximum": want.Cmp(by) <= 0} {
			if err := codec.NewSchema(`{"` + keyword + `":` + limit + "}").Check(v); (err == nil) != holds {
				t.Fatalf("%s with %s %s: got %v", text, keyword, limit, err)
			}
		}
	}
}

func TestStringsAgreeWithEncodingJSON(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for range 20000 {
		s := pick(rng, 8, "a", "seven b", "!#[]", `"`, `\`, "\n", "\x1f", " ", "\x7f", "é", "😀", "\xa2", "\xdc")
		if codec.ValidText(s) != utf8.ValidString(s) {
			t.Fatalf("%q: ValidText is %t", s, codec.ValidText(s))
		}
		theirs, _ := json.Marshal(s)
		var want string
		if err := json.Unmarshal(theirs, &want); err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{string(theirs), write(s, codec.WriteString)} {
			if got, err := read(text, codec.ReadString[string]); got != want || err != nil || !json.Valid([]byte(text)) {
				t.Fatalf("%q as %s: got %q, %v", s, text, got, err)
			}
		}
	}
}

func TestUntypedForms(t *testing.T) {
	got, err := codec.Parse([]byte(`[1, 0.1, 1e18, 9007199254740993, 1152921504606847000, 1e400, -0]`), codec.Options{})
	want := []any{1.0, 0.1, 1e18, int64(9007199254740993), int64(1152921504606847000), json.Number("1e400"), 0.0}
	if !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf("got %#v, %v", got, err)
	}
	given := map[string]any{"b": []any{uint8(1), []string{"x"}}, "a": struct{ N float32 }{0.1}, "c": true}
	var visited []string
	codec.Scalars(given, func(text string, number bool) { visited = append(visited, fmt.Sprint(text, " ", number)) })
	if fmt.Sprint(visited) != "[0.1 true 1 true x false]" || given["b"].([]any)[0] != uint8(1) {
		t.Errorf("visited %q of %v", visited, given)
	}
	texts := []string{codec.NumberText(math.Copysign(0, -1)), codec.NumberText(1e21), codec.NumberText(int64(-5)), codec.NumberText(uint64(math.MaxUint64))}
	if fmt.Sprint(texts) != "[0 1000000000000000000000 -5 18446744073709551615]" {
		t.Errorf("got %q", texts)
	}
}

func TestFormats(t *testing.T) {
	for format, c := range map[string]struct{ valid, invalid []string }{
		"date": {[]string{"2024-02-29"}, []string{"2023-02-29", "2024-13-01", "2024-1-01", "2024-01-00", "2024-01-01 "}},
		"date-time": {
			[]string{"2024-02-29T23:59:59Z", "2024-02-29t00:00:00.1234567891z", "2016-12-31T15:59:60-08:00"},
			[]string{"2024-02-29T24:00:00Z", "2024-02-29T10:00:00", "2024-02-29 10:00:00Z", "2024-02-29T10:00:60Z", "2024-02-29T10:00:00.Z", "2024-02-29T10:00:00,5Z", "2024-02-29T10:00:00+24:00"},
		},
		"email": {
			[]string{"ann+x@mail.example.com", `"ann b"@example.com`, "ann@[192.0.2.1]", "ann@[IPv6:2001:db8::1]"},
			[]string{"ann", "@example.com", "ann@", "a..b@example.com", "Ann <ann@example.com>", "a@example.com,b@example.com", "ann@example.com\n", "ann@-x.com"},
		},
		"uri": {
			[]string{"https://u:p@example.com:8/a%20b?q=/?#f", "urn:x:y", "file:///a", "http://[2001:db8::1]:80"},
			[]string{"example.com", "/a", "1x:y", "https://a b", "https://a/%2", "https://a@b@c", `https://a\b`, "https://a:x", "x:a#b#c", "http://[zz]"},
		},
		"uuid": {[]string{"123E4567-e89b-12d3-a456-426614174000"}, []string{"123e4567e89b12d3a456426614174000", "123g4567-e89b-12d3-a456-426614174000"}},
	} {
		s := codec.NewSchema(`{"format":"` + format + `"}`)
		for i, v := range append(c.valid, c.invalid...) {
			if err := s.Check(v); (err == nil) != (i < len(c.valid)) {
				t.Errorf("%q as %s: got %v", v, format, err)
			}
		}
	}
}

func TestObjectsWithManyKeys(t *testing.T) {
	var names, members []string
	for i := range 70 {
		names, members = append(names, strconv.Itoa(i)), append(members, fmt.Sprintf(`"%d":0`, i))
	}
	keys := codec.NewKeys(names, nil)
	decode := func(r *codec.Reader, n *int) {
		for o := r.Object(&keys); o.Next(); {
			codec.ReadInt(r, n)
		}
	}
	for want, list := range map[string][]string{"<nil>": members, `lacks the required key "69"`: members[:69], `repeats the key "66"`: append(members, members[66])} {
		if _, err := read("{"+strings.Join(list, ",")+"}", decode); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestUnionsCannotTakeForever(t *testing.T) {
	s := codec.NewSchema(`{"$ref":"#/$defs/A","$defs":{"A":{"anyOf":[
		{"type":"array","items":{"$ref":"#/$defs/A"}}, {"type":"array","items":{"$ref":"#/$defs/A"},"minItems":1}]}}}`)
	v, err := read(strings.Repeat("[", 60)+"1"+strings.Repeat("]", 60), s.Read)
	if err == nil {
		err = s.Check(v)
	}
	if err == nil || !strings.Contains(err.Error(), "too intricate") {
		t.Errorf("got %v", err)
	}
}

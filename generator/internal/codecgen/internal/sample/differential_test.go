package sample

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/codec"
)

// values holds, for each key of Everything, some values that it accepts.
var values = map[string][]string{
	"id": {"0", "65535"}, "by": {`"ann"`}, "name": {`""`, `"a\n\u00e9\ud83d\ude00 \\ \" long enough for words"`, `"é<>&"`},
	"flag": {"true", "false"}, "small": {"-128", "127"}, "big": {"9007199254740993", "-9223372036854775808"},
	"huge": {"18446744073709551615"}, "ratio": {"0.1", "3.4e38", "1e-7"}, "real": {"0.1", "-1.5e-300", "1e21", "123456.789e3", "0.30000000000000004"},
	"twice": {"7"}, "colour": {`"red"`}, "when": {`"2026-01-31T09:30:00.25+05:30"`, `"0001-01-01T00:00:01Z"`}, "data": {`"AQID"`, `""`},
	"raw": {`{"b": [1, null], "a": "x"}`, "1.0"}, "number": {"1.5", "12345678901234567890"}, "free": {`{"k":[true,null,1.25,"s",{}]}`, "3", "[]"},
	"word": {`"one"`}, "addr": {`"192.0.2.1"`}, "pair": {"[1,2]"}, "grid": {"[[1],[],[2,3,4,5,6]]", "[]"},
	"by_int": {`{"-1":"a","10":"b","2":"c"}`}, "by_addr": {`{"2001:db8::1":true}`}, "by_hue": {`{"red":null,"blue":{"id":1}}`},
	"page": {`{"items":[1,2.5]}`}, "tree": {`{"label":"a","kids":[{"label":"b"},null]}`}, "forest": {`{"a":{"b":{}},"c":{}}`},
	"inline": {`{"X":1,"Y":-1}`}, "count": {`"12"`}, "quoted": {`"\"q\""`},
}

func document(rng *rand.Rand) string {
	var members []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if key == "name" || rng.IntN(5) == 0 {
			members = append(members, `"`+key+`":`+values[key][rng.IntN(len(values[key]))])
		}
	}
	rng.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return "{" + strings.Join(members, []string{",", " ,\n\t"}[rng.IntN(2)]) + "}"
}

var (
	token     = regexp.MustCompile(`"(\\.|[^"\\])*"|[\w.+-]+|.`)
	intruders = []string{
		"", "null", `""`, `"5"`, `"true"`, "5.0", "1e2", "5.5", "-0", "01", "1.", "1e400", "1e-400", "99999999999999999999", "true", "[]", "{}",
		",", ":", "]", "}", `"`, `"name"`, `"Name"`, `"other"`, `"\ud800"`, "\"\xff\"", "\"\t\"", `"\x"`, `"2026-01-31t09:30:00z"`, `"2026-01-31T9:30:00Z"`,
	}
)

func mutate(rng *rand.Rand, text string) string {
	tokens := token.FindAllString(text, -1)
	tokens[rng.IntN(len(tokens))] = intruders[rng.IntN(len(intruders))]
	return strings.Join(tokens, "")
}

// stricter matches the errors for which the decoding table refuses what
// encoding/json accepts.
var stricter = regexp.MustCompile(strings.Join([]string{
	"repeats the key", "in the wrong case", "has the unknown key", "lacks the required key", ", not null",
	"valid UTF-8", "lone surrogate", "levels deep", "must have exactly", "must be an RFC 3339", "must be one of", "want a number",
	`^addr cannot be empty`, `^data must be a string, not an array`, `^count must be an integer`, `^quoted must be a string that holds`,
}, "|"))

// forgiven matches encoding/json's errors for the spellings that the table
// accepts, and for untyped numbers beyond float64.
var forgiven = regexp.MustCompile(strings.Join([]string{
	`cannot unmarshal string into Go \w+ .*of type (u?int\d*|float\d+|bool)$`,
	`cannot unmarshal number (-0|\S*[.eE]\S*) into Go \w+ .*of type u?int\d*$`,
	`cannot unmarshal number \S+ into Go struct field Everything.free`,
	`unmarshal (unquoted value|"") into int`, `trying to unmarshal "\\"\\"" into Number`,
	`cannot unmarshal string into Go struct field Everything.colour`,
	`parsing time "[^"]*[tz]`,
}, "|"))

// compare holds the generated decoder to encoding/json on one input.
func compare(t *testing.T, input string) (both bool) {
	t.Helper()
	ours, err := everything.read(input, codec.Options{})
	var theirs Everything
	switch theirErr := json.Unmarshal([]byte(input), &theirs); {
	case err != nil:
		if theirErr == nil && !stricter.MatchString(err.Error()) {
			t.Errorf("%s\nis refused for a reason that the table lacks: %v", input, err)
		}
		return false
	case theirErr != nil:
		if !json.Valid([]byte(input)) || !forgiven.MatchString(theirErr.Error()) {
			t.Errorf("%s\nis accepted for a reason that the table lacks: encoding/json says %v", input, theirErr)
		}
	default:
		both = true
	}
	if a, b := settled(ours), settled(theirs); both && !reflect.DeepEqual(a, b) {
		t.Errorf("%s\n is read as %+v\nand by encoding/json as %+v", input, a, b)
	}
	written := everything.write(ours, false)
	if again, err := everything.read(written, codec.Options{}); err != nil || everything.write(again, false) != written {
		t.Errorf("%s\nis written as %s, which does not read back: %v", input, written, err)
	}
	// Inside a string in a string, encoding/json escapes more than JSON needs.
	if ours.Quoted != nil && strings.ContainsAny(*ours.Quoted, "<>&\u2028\u2029") {
		var back struct {
			Quoted string `json:"quoted,string"`
		}
		if err := json.Unmarshal([]byte(written), &back); err != nil || back.Quoted != *ours.Quoted {
			t.Errorf("%s\nis written as %s, which encoding/json reads as %q, %v", input, written, back.Quoted, err)
		}
		ours.Quoted = nil
		written = everything.write(ours, false)
	}
	if marshalled, err := json.Marshal(ours); err != nil || canonical(marshalled) != canonical([]byte(written)) {
		t.Errorf("%s\nis written as %s\nand by encoding/json as %s, %v", input, written, marshalled, err)
	}
	return both
}

// settled removes the differences that the table allows in values that both
// decoders accept.
func settled(v Everything) Everything {
	if string(v.Raw) == "null" {
		v.Raw = nil // null is absent
	}
	if v.Audit != nil && *v.Audit == (Audit{}) {
		v.Audit = nil
	}
	// encoding/json rounds untyped numbers.
	text, _ := json.Marshal(v.Free)
	v.Free = nil
	_ = json.Unmarshal(text, &v.Free)
	return v
}

// canonical respells JSON text, as in the order of keys.
func canonical(text []byte) string {
	var w codec.Writer
	codec.WriteRaw(&w, &text)
	text, _ = w.Bytes()
	return string(text)
}

func TestAgainstEncodingJSON(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		input := document(rng)
		if !compare(t, input) {
			t.Errorf("%s\nis valid, and is not accepted by both", input)
		}
		for range 15 {
			compare(t, mutate(rng, input))
		}
		if t.Failed() {
			return
		}
	}
}

func FuzzDecode(f *testing.F) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		f.Add(document(rng))
		f.Add(mutate(rng, document(rng)))
	}
	f.Add(`{"name":"","quoted":"\"<\""}`)
	f.Add(`{"name":"","quoted":"\"q\" "}`)
	f.Add(`{"name":"","quoted":" \"q\""}`)
	f.Fuzz(func(t *testing.T, input string) { compare(t, input) })
}

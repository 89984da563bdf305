package mask_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/guardgen/guardgen/runtime/mask"
)

var all = mask.Kinds{mask.Credentials(), mask.Email(), mask.Card(), mask.Pattern(`ACC-[0-9]{6}`), mask.Field("password")}

func TestText(t *testing.T) {
	key, card := "AKIA"+strings.Repeat("A", 16), "4"+strings.Repeat("1", 15)
	armor := func(word string) string { return "-----" + word + " EC PRIVATE KEY-----" }
	for text, want := range map[string]string{
		"id=" + key + ".": "id=#.",
		"a " + armor("BEGIN") + "\nProc-Type: 4\nAB+/\n" + armor("END") + " b":               "a # b",
		armor("BEGIN") + "\nAB+/\nCD":                                                        "#",
		"db://app:" + "letmein@host/x":                                                       "db://app:#@host/x",
		"'o'neil+x@mail.example.co.uk', zoë@exämple.de.":                                     "'#', #.",
		"tool@v1.2.3 @home a@b":                                                              "tool@v1.2.3 @home a@b",
		card + ", 4111-1111-1111-1111 12 26":                                                 "#, # 12 26",
		"4111111111111112 " + card + "00000 0." + card:                                       "4111111111111112 " + card + "00000 0." + card,
		"ACC-123456@example.com":                                                             "#",
		`{"Password": {"a":["}"]}, "b":"password", "n": 1.50}`:                               `{"Password": "#", "b":"password", "n": 1.50}`,
		`["\u0041CC-123456\n\\", "{\"password\":7}"]`:                                        `["#\n\\", "{\"password\":\"#\"}"]`,
		`{"bob@example.com":null,"password":null}`:                                           `{"#":null,"password":null}`,
		"連絡先はbob@example.comです 用户@例子.中国 bob@example.com.5":                                   "連絡先は#です # #.5",
		"db://app:" + "p@ss@host/x":                                                          "db://app:#@host/x",
		`{"n":[1, ` + card + `],"m":0.` + card + `}`:                                         `{"n":[1, "#"],"m":0.` + card + `}`,
		`{"SecretAccessKey": "` + strings.Repeat("a/", 20) + `","secret_access_key":"none"}`: `{"SecretAccessKey": "#","secret_access_key":"none"}`,
		`got {"PASSWORD" : "a\"b"}` + "\n" + `{"password":[1]} "password": is needed`:        `got {"PASSWORD" : "#"}` + "\n" + `{"password":#} "password": is needed`,
		`["cut: {\"password\":\"ab", "db:\/\/app:` + `letmein@host"]`:                        `["cut: {\"password\":#", "db://app:#@host"]`,
	} {
		got, count := all.Text(text)
		if got != strings.ReplaceAll(want, "#", mask.Mark) || count != strings.Count(want, "#") {
			t.Errorf("%q became %q with a count of %d, want %q", text, got, count, want)
		}
	}
}

func TestAPatternMaySpanAMember(t *testing.T) {
	got, _ := mask.Kinds{mask.Pattern(`"pin": ?"?\d+`), mask.Pattern(`key=\S+`)}.Text(`[{"pin": 1234},{"pin":"12","a":"key=1","b":2}]`)
	if want := strings.ReplaceAll(`[{"pin": "#"},{"pin":"#","a":"#","b":2}]`, "#", mask.Mark); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// randomValue returns a JSON value, and the same with each match masked.
func randomValue(r *rand.Rand, depth int) (value, masked any) {
	switch kind := r.IntN(4); {
	case depth > 0 && kind == 0:
		a, maskedA := randomValue(r, depth-1)
		b, maskedB := randomValue(r, depth-1)
		return []any{a, b}, []any{maskedA, maskedB}
	case depth > 0 && kind == 1:
		a, maskedA := randomValue(r, depth-1)
		b, _ := randomValue(r, depth-1)
		return map[string]any{"a": a, "password": b, "z": 1.5}, map[string]any{"a": maskedA, "password": mask.Mark, "z": 1.5}
	}
	pieces, text := []string{`"`, `\`, "\n", "é", "<", ":", " ", "😀", "ACC-123456"}, ""
	for range r.IntN(30) {
		text += pieces[r.IntN(len(pieces))]
	}
	return text, strings.ReplaceAll(text, "ACC-123456", mask.Mark)
}

func TestJSONStaysValid(t *testing.T) {
	r, cuts := rand.New(rand.NewPCG(1, 2)), 0
	for range 3000 {
		value, want := randomValue(r, 3)
		text, _ := json.MarshalIndent(value, "", strings.Repeat(" ", r.IntN(2)))
		masked, _ := all.JSON(text)
		var got any
		if err := json.Unmarshal(masked, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became %s: %v", text, masked, err)
		}

		limit := 32 + r.IntN(100)
		cut, fits := mask.CutJSON(text, limit)
		if !fits || string(cut) == string(text) {
			continue
		}
		cuts++
		size, err := len(cut), json.Unmarshal(cut, &got)
		if whole, isText := got.(string); isText {
			size = len(whole)
		}
		if err != nil || size > limit || !utf8.Valid(cut) || !strings.Contains(string(cut), "[cut to") {
			t.Fatalf("%s cut to %d is %s: %v", text, limit, cut, err)
		}
	}
	if cuts < 300 {
		t.Errorf("only %d values were cut", cuts)
	}
}

// A pattern with no literal start has every string decoded and searched.
func TestNoStringWithAMatchIsSkipped(t *testing.T) {
	thorough := append(mask.Kinds{mask.Pattern(`[#$]{9}`)}, all...)
	pieces := []string{
		`"`, `\`, "\n", "\t", " ", "/", "<", ":", "=", "{", "}", "7", `"password"`, `{"Password":`, "ACC-123456", "bob@example.com", "4111 1111 1111 1111",
		"AKIA" + strings.Repeat("A", 16), "secret_access_key", strings.Repeat("a/", 20), "db://app:", "letmein@host",
	}
	r, matched := rand.New(rand.NewPCG(3, 4)), 0
	for range 5000 {
		var value string
		for range r.IntN(6) {
			value += pieces[r.IntN(len(pieces))]
		}
		text, _ := json.Marshal(value)
		for range r.IntN(3) {
			text, _ = json.Marshal("[" + string(text) + "]")
		}
		if r.IntN(2) == 0 {
			text = []byte(strings.ReplaceAll(string(text), "/", `\/`))
		}
		got, _ := all.JSON(text)
		want, count := thorough.JSON(text)
		if string(got) != string(want) || !json.Valid(got) {
			t.Fatalf("%s became %s, want %s", text, got, want)
		}
		matched += min(count, 1)
	}
	if matched < 1000 {
		t.Errorf("only %d values had a match", matched)
	}
}

// BenchmarkMask takes turns with json.Marshal, and reports the ratio of their best
// times, which other load on the machine hardly moves.
func BenchmarkMask(b *testing.B) {
	type row struct {
		ID         int
		Name, Note string
	}
	rows := make([]row, 5000)
	for i := range rows {
		rows[i] = row{i, "Ada Lovelace", "Invoice 2026-0042 was sent on 5 January, see https://example.com/invoices for the \"details\".\n"}
	}
	rows[7].Note = "Write to bob@example.com."
	text, _ := json.Marshal(rows)
	timed := func(f func()) time.Duration {
		start := time.Now()
		f()
		return time.Since(start)
	}
	for name, kinds := range map[string]mask.Kinds{"credentials": all[:1], "all": all} {
		b.Run(name, func(b *testing.B) {
			encoding, masking := time.Hour, time.Hour
			for b.Loop() {
				encoding = min(encoding, timed(func() { _, _ = json.Marshal(rows) }))
				masking = min(masking, timed(func() { kinds.JSON(text) }))
			}
			b.ReportMetric(float64(masking), "ns/op")
			b.ReportMetric(float64(masking)/float64(encoding), "x-Marshal")
		})
	}
}

func FuzzMask(f *testing.F) {
	for _, seed := range []string{`{"password":[1,"]"],"a":"ACC-123456"}`, `["\q", "\u12", "`, `{"password":1}`, `"\\"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		masked, _ := all.JSON(text)
		cut, fits := mask.CutJSON(masked, 32)
		all.Text(string(text)) // which must not panic
		if json.Valid(text) && (!json.Valid(masked) || fits && !json.Valid(cut)) || strings.Contains(string(masked), "ACC-123456") {
			t.Errorf("%q became %q and %q", text, masked, cut)
		}
	})
}

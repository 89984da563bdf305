package replay

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// FuzzTraces holds that no line is dropped in silence.
func FuzzTraces(f *testing.F) {
	f.Add(`{"id":1,"roles":["a"],"calls":[{"tool":"t","args":"{","result":null,"error":true,"time":"2026-01-05T12:00:00Z"}]}`)
	f.Add(`{"calls":[null]}`)
	f.Fuzz(func(t *testing.T, text string) {
		text, _, _ = strings.Cut(text, "\n")
		told := 0
		for line := range Traces("f", strings.NewReader(" "+text), func(diag.Diagnostic) { told++ }) {
			told++
			for _, call := range line.Calls {
				if call.Tool == "" {
					t.Error("a call has no tool")
				}
			}
		}
		if blank := strings.TrimSpace(text) == ""; told > 1 || blank != (told == 0) {
			t.Errorf("%q was accounted for %d times", text, told)
		}
	})
}

func TestRawArgumentsAreNotRepaired(t *testing.T) {
	for quoted, want := range map[string]string{
		`"\"\\\/\b\f\n\r\t\u00e9\ud83d\ude00é"`: "\"\\/\b\f\n\r\té😀é",
		`"a\ud800\u0041\udc00"`:                 "a\xffA\xff",
		"\"\xc3\"":                              "\xc3",
	} {
		call, err := ParseCall([]byte(`{"tool":"t","time":"2026-01-01t00:00:00z","args":` + quoted + `}`))
		if err != nil || string(call.Args) != want || call.Time.Year() != 2026 {
			t.Errorf("%s: got %q at %v, %v", quoted, call.Args, call.Time, err)
		}
	}
}

func TestTimesAsLogsWriteThem(t *testing.T) {
	noon := time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	for text, valid := range map[string]bool{
		"2026-01-05 12:00:00Z": true, "2026-01-05 13:00:00.000+01:00": true, "2026-01-05T06:30:00-0530": true,
		"2026-01-05 12:00:00+00": true, "2026-01-05 13:00:00 +0100": true,
		"2026-01-05 12:00:00": false, "2026-01-05": false, "2026-01-05T12:00:00+1": false,
	} {
		call, err := ParseCall([]byte(`{"tool":"t","time":"` + text + `"}`))
		if (err == nil) != valid || valid && !call.Time.Equal(noon) {
			t.Errorf("%s: got %v and %v", text, call.Time, err)
		}
	}
}

func TestAnOversizedLineStopsNoOther(t *testing.T) {
	const good = `{"calls":[]}`
	text := good + "\n" + strings.Repeat("x", maxLine+5) + "\n" + good + "\n" + good
	var read, refused []int
	for line := range Traces("f", strings.NewReader(text), func(d diag.Diagnostic) { refused = append(refused, d.Pos.Line) }) {
		read = append(read, line.Number)
	}
	if !slices.Equal(read, []int{1, 3, 4}) || !slices.Equal(refused, []int{2}) {
		t.Errorf("read the lines %v, and refused %v", read, refused)
	}
}

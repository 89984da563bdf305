package replay

import (
	"strings"
	"testing"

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

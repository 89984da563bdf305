package goscan

import (
	"slices"
	"testing"

	"github.com/guardgen/guardgen/generator/internal/model"
)

func TestAPlainTagMayHoldEqualsSignsAndCommas(t *testing.T) {
	field := &model.Field{Type: &model.Type{Kind: model.Int}}
	for _, tag := range []string{
		"Labels to match, e.g. app=web,tier=db", "0=off,1=on", "key=value pairs, between commas", "asc=up, desc=down",
		"Rows (1 to 50, default=10)", "Rows, default=10 if left out", "Such as a=1,b=2,c",
	} {
		if got := settings(field, tag); !slices.Equal(got, []setting{{"description", tag}}) {
			t.Errorf("%s: got %q", tag, got)
		}
	}
	for tag, want := range map[string][]setting{
		"Rows, maximum=9":           {{"description", "Rows"}, {"maximum", "9"}},
		"Rows,a=b,maximum=x":        {{"description", "Rows,a=b"}, {"maximum", "x"}},
		"Rows,maximun=9":            {{"description", "Rows"}, {"maximun", "9"}},
		"anchor=a,description=A b.": {{"anchor", "a"}, {"description", "A b."}},
	} {
		if got := settings(field, tag); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", tag, got)
		}
	}
}

package plain_test

import (
	"testing"

	"github.com/guardgen/guardgen/runtime/plain"
)

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		`<b>"Zoë" 東京 हिन्दी</b>`:     `<b>"Zoë" 東京 हिन्दी</b>`,
		"\x1b[2J\r\n\u009b":          `\x1b[2J\r\n\u009b`,
		"a\u202eb\u200b\u2066\u00a0": `a\u202eb\u200b\u2066\u00a0`,
		"\U000e0041\ufe0f\u3164":     `\U000e0041\ufe0f\u3164`,
		"\u2800\u034f\xff":           `\u2800\u034f\xff`,
		"e\u0301\u0301\u0301\u0301":  "e\u0301\u0301\u0301" + `\u0301`,
	} {
		if got := plain.Text(in); got != want {
			t.Errorf("Text(%+q) = %s, want %s", in, got, want)
		}
	}
}

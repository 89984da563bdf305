package plain_test

import (
	"encoding/json"
	"fmt"
	"strings"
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

func FuzzJSON(f *testing.F) {
	f.Add("Zoë \\\u202e\x7f\u009b\U000e0041 e\u0301\u0301\u0301\u0301\xff\n")
	f.Fuzz(func(t *testing.T, text string) {
		encoded, _ := json.MarshalIndent([]string{text}, "", " ")
		escaped := plain.JSON(encoded)
		var got []string
		if err := json.Unmarshal(escaped, &got); err != nil || got[0] != string([]rune(text)) {
			t.Errorf("%s is not the value of %+q: %v", escaped, text, err)
		}
		if line := strings.Split(string(escaped), "\n")[1]; plain.Text(line) != line {
			t.Errorf("%+q still hides something", line)
		}
	})
}

func Example() {
	fmt.Println(plain.Text("invoice\u202efdp.exe"))
	fmt.Printf("%s\n", plain.JSON([]byte("{\"to\":\"bob\U000e0041\"}")))
	// Output:
	// invoice\u202efdp.exe
	// {"to":"bob\udb40\udc41"}
}

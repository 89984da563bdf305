package yamldoc

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      `null`,
		"a: &x {b: 1, c: 2}\nd: {<<: *x, c: 3}": `{"a":{"b":1,"c":2},"d":{"c":3,"b":1}}`,
		"[0x10, 1_000, +1.5, .5, 9007199254740993, 0.10]": `[16,1000,1.5,0.5,9007199254740993,0.10]`,
		"[True, ~, yes, 2020-01-02, !!str 5, '<']":        `[true,null,"yes","2020-01-02","5","<"]`,
		"1: a\nnull: b":  `{"1":"a","null":"b"}`,
		`a: "!has(x.y)"`: `{"a":"!has(x.y)"}`,
		`a: x != !y`:     `{"a":"x != !y"}`,
	} {
		var diags diag.List
		if n := Parse("f", []byte(text), &diags); diags.Failed() || string(n.JSON()) != want {
			t.Errorf("%q: got %v, %v; want %s", text, n, &diags, want)
		}
	}
}

func TestErrors(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for text, want := range map[string]string{
		"a: 1\na: 2":              `f:2:1: key "a" is repeated`,
		"a: 1\n---\nb: 2":         `f:2:1: a second YAML document`,
		"a: !has(x.y)":            `f:1:4: YAML reads an unquoted !`,
		"é: ! x.y":                `f:1:4: YAML reads an unquoted !`,
		"z: 1\ra: ! x.y":          `f:2:4: YAML reads an unquoted !`,
		"z: 'a\u2028 b'\na: ! x":  `f:3:4: YAML reads an unquoted !`,
		"a: &k ! x.y":             `f:1:4: YAML reads an unquoted !`,
		"a: !!x.y":                `f:1:4: YAML reads an unquoted !`,
		"z: 1\na: !(x && y)":      `f:2:4: invalid YAML`,
		"a: 010":                  `f:1:4: 010 is not a JSON number`,
		"a: .inf":                 `f:1:4: .inf is not a JSON number`,
		"a: caf\xe9":              `f:1:7: the file is not UTF-8`,
		"a: &a [*a]":              `aliases expand`,
		bomb:                      `aliases expand`,
		"a: {<<: 3}":              `f:1:9: << merges maps`,
		strings.Repeat("- ", 300): `levels deep`,
	} {
		var diags diag.List
		Parse("f", []byte(text), &diags)
		if !strings.Contains(diags.Error(), want) {
			t.Errorf("%.40q: got %q, want %q", text, diags.Error(), want)
		}
	}
}

func TestLocate(t *testing.T) {
	for _, text := range []string{
		"a: x + @",
		"a: &n x + @",
		`a: "x == \"\u00e9\\\n\" + @"`,
		"a: '''é'' + @'",
		"a: >-\n  x +\n\n  y + @\n",
		"a: |\n  x\n     @",
		"a: x\n  + @",
	} {
		var diags diag.List
		n := Parse("f", []byte(text), &diags).Get("a")
		pos := n.Locator()(strings.Index(n.Text, "@"))
		if got := []rune(strings.Split(text, "\n")[pos.Line-1])[pos.Col-1]; got != '@' {
			t.Errorf("%q: %v is %q, want @", text, pos, got)
		}
	}
}

func TestReadJSON(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tools.json")
	if err := os.WriteFile(path, []byte("\ufeff{\r\n\t\"a\": [1.0, \"\\ud83d\\ude00\"],\r\n\t\"a\": 2}"), 0o600); err != nil {
		t.Fatal(err)
	}
	var diags diag.List
	n, err := Read(path, &diags)
	if err != nil {
		t.Fatal(err)
	}
	if got := string(n.JSON()); got != `{"a":[1.0,"😀"]}` {
		t.Errorf("got %s", got)
	}
	if pos := n.Get("a").Items[1].Pos; pos.Line != 2 || pos.Col != 13 {
		t.Errorf("the second item is at %v, want 2:13", pos)
	}
	if !strings.Contains(diags.Error(), `:3:2: key "a" is repeated`) {
		t.Errorf("got %q", diags.Error())
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a: &x {b: [1, '2']}\nc: {<<: *x}\nd: >\n  e\n")
	f.Add(`{"a": [1, {"b": null}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var diags diag.List
		for _, n := range []*Node{Parse("f", []byte(text), &diags), ParseJSON("f", []byte(text), &diags)} {
			if n == nil {
				if !diags.Failed() {
					t.Fatal("no node and no diagnostic")
				}
				continue
			}
			var again diag.List
			if back := ParseJSON("f", n.JSON(), &again); back == nil {
				t.Fatalf("%s is not JSON: %v", n.JSON(), &again)
			}
			for _, p := range n.Pairs {
				p.Value.Locator()(len(p.Value.Text) / 2)
			}
		}
	})
}

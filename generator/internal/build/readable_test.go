package build

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/goscan"
	"github.com/guardgen/guardgen/generator/internal/manifest"
	"github.com/guardgen/guardgen/generator/internal/resolve"
)

const sharedPolicy = `version: 1
package: desk
types:
  Address: {type: object, properties: {city: {type: string, pattern: '^[A-Z]'}}}
rules:
  - {id: own-org, deny: "has(args.owner) && args.owner != 'acme'"}
  - {id: tainted, ask: "run.tainted && tool.effect != 'read'"}
  - {id: branch, deny: "has(args.ref) && args.ref in ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j']"}
tools:
`

func entry(name string) string {
	return "  " + name + `:
    effect: write
    args:
      owner: {type: string, pattern: '^[a-z]+$', origin: account}
      ref: {type: string, optional: true}
      to: {$ref: "#/types/Address"}
      tags: {type: array, items: {type: string}}
    result: {type: array, items: {type: string}}
    rules: [{id: tags, deny: "args.tags.exists(tag, tag.matches('^x') && size(tag) + 1 > 3)"}]
`
}

func renderText(t *testing.T, text string) map[string][]byte {
	t.Helper()
	dir, diags := t.TempDir(), new(diag.List)
	if err := os.WriteFile(filepath.Join(dir, manifest.Name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := manifest.Read(dir, diags)
	if err != nil {
		t.Fatal(err)
	}
	files, err := Render(resolve.Resolve(file, new(goscan.Result), diags), diags)
	if files == nil {
		t.Fatal(err, diags)
	}
	return files
}

func TestAddingAToolOnlyAddsLines(t *testing.T) {
	before := renderText(t, sharedPolicy+entry("move")+entry("send"))
	after := renderText(t, sharedPolicy+entry("a_first_tool_with_a_long_name")+entry("move")+entry("pay")+entry("send"))
	for name, text := range before {
		rest := string(after[name])
		for line := range strings.Lines(string(text)) {
			_, later, kept := strings.Cut(rest, line)
			if kept {
				rest = later
			} else if !strings.HasPrefix(line, "const guardHash") {
				t.Fatalf("%s lost or moved the line %q", name, line)
			}
		}
	}
}

func TestPolicyFileReadsAsThePolicy(t *testing.T) {
	text := sharedPolicy
	for i := range 5 {
		text += entry(fmt.Sprint("tool_", i))
	}
	files := renderText(t, text)
	policy := string(files["guardgen_policy.go"])
	for _, rule := range []string{`"own-org"`, `"tainted"`, `"branch"`} {
		if n := strings.Count(policy, rule); n != 1 {
			t.Errorf("the rule %s stands %d times", rule, n)
		}
	}
	if found := regexp.MustCompile(`Schema:|Description:|codec\.`).FindString(policy); found != "" {
		t.Errorf("the policy file holds %q", found)
	}
	madeUp := regexp.MustCompile(`\b(val|item|list)[0-9]|guard\w+[0-9A-F]{12}|guard\w+_[0-9]|vs\.Text\([0-9]`)
	for name, text := range files {
		if found := madeUp.Find(text); found != nil {
			t.Errorf("%s has the name %q", name, found)
		}
	}
}

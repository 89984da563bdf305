package build

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWhatCannotBeFittedIsReported(t *testing.T) {
	const tools = `
  files.read: {effect: read, description: Read., args: {"filter[id]": {type: string}, size: {type: [string, integer]}, note: {type: [string, "null"]}}}
  other.tool: {effect: read, external: true}`
	many := ""
	for i := range 129 {
		many += fmt.Sprintf("\n  tool%d: {effect: read, description: Read.}", i)
	}
	for _, c := range []struct {
		adapters, tools string
		want            []string
	}{
		{"mcp, openai, genai, ollama", tools, nil},
		{"bedrock", tools, []string{`the argument "filter[id]" does not match`}},
		{"genkit, eino", tools, []string{"call it files_read", `the argument "filter[id]" does not match`, `only one of the types that the argument "size"`}},
		{"openai, go-openai", many, []string{"at most 128 tools"}},
	} {
		dir := t.TempDir()
		text := "version: 1\npackage: p\nadapters: [" + c.adapters + "]\ntools:" + c.tools + "\n"
		if err := os.WriteFile(filepath.Join(dir, "guardgen.yaml"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		reg, diags, err := Load(dir, nil)
		if err != nil || diags.Failed() {
			t.Fatal(err, diags)
		}
		warnOfProviderLimits(reg, diags)
		missing := slices.ContainsFunc(c.want, func(want string) bool { return !strings.Contains(fmt.Sprint(diags.All()), want) })
		if missing || len(diags.All()) != len(c.want) {
			t.Errorf("%s: got %v, want %q", c.adapters, diags.All(), c.want)
		}
	}
}

// Package tenants is the suite for set, redact and limits.result that each adapter
// of existing tools passes. A registry gets its policy by extending base.yaml.
package tenants

import (
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/guard"
)

// Args are those of the existing tool look.
type Args struct {
	Tenant string `json:"tenant"`
	Text   string `json:"text"`
}

// Answer is what look returns.
func (a Args) Answer() string { return a.Tenant + ": " + a.Text }

// Caller is whom the runs of the suite act for.
var Caller = guard.RunInfo{Claims: map[string]any{"tenant": "acme"}}

// Options are those of a registry under test.
var Options = guard.Options(guard.WithRunInfo(Caller), guard.WithLogger(slog.New(slog.DiscardHandler)))

// A Tool is look as a model meets it: its definition, and what a call returns.
type Tool struct {
	Definition any
	Call       func(args string) any
}

// Must returns v, for a step that only sets a test up.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Expect requires the JSON of a value to hold one text, and not another.
func Expect(t *testing.T, value any, holds, lacks string) {
	t.Helper()
	if text := string(Must(json.Marshal(value))); !strings.Contains(text, holds) || strings.Contains(text, lacks) {
		t.Errorf("want %q and no %q in %s", holds, lacks, text)
	}
}

// Check runs the suite.
func Check(t *testing.T, look Tool) {
	Expect(t, look.Definition, `"text"`, "tenant")
	Expect(t, look.Call(`{"text":"hello"}`), "acme: hello", "redacted")
	Expect(t, look.Call(`{"text":"hello","tenant":"globex"}`), "leave it out", "hello")
	Expect(t, look.Call(`{"text":"ask bob@example.com now"}`), "acme: ask [redacted] now", "bob")
	Expect(t, look.Call(`{"text":"`+strings.Repeat("x", 300)+`"}`), "[cut to 200 bytes]", strings.Repeat("x", 200))
}

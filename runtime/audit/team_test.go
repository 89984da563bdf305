package audit_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/audit"
	"github.com/guardgen/guardgen/runtime/guard"
)

// Replay refuses a call that sends an argument which the guard sets.
func TestTracesHoldClaimsAndNoSetArgument(t *testing.T) {
	var traces audit.Traces
	err := traces.Add(audit.Record{
		Kind: audit.KindDecision, Run: "r", Call: "c", Tool: "look", Verdict: guard.VerdictAllow,
		Claims: json.RawMessage(`{"tenant":"acme"}`), Args: json.RawMessage(`{"tenant":"acme","n":1}`), Set: []string{"tenant"},
	})
	var line strings.Builder
	if err != nil || traces.Encode(&line) != nil || !strings.Contains(line.String(), `"claims":{"tenant":"acme"},"calls":[{"tool":"look","args":{"n":1},`) {
		t.Errorf("got %s, %v", &line, err)
	}
}

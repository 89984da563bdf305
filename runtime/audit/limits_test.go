package audit_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/audit"
	"github.com/guardgen/guardgen/runtime/guard"
)

// A record that the reader would refuse is never written.
func TestLargeRecords(t *testing.T) {
	path, large := newPath(t), strings.Repeat("a", 32<<20)
	log := must(audit.Open(path, keys, audit.Options{Results: true, Encrypt: true}))
	if err := log.Decided(t.Context(), guard.Decision{Reason: large}); err == nil || !strings.Contains(err.Error(), "over 32 MiB") {
		t.Errorf("a large decision: got %v", err)
	}
	check(log.Completed(t.Context(), guard.Completion{Result: func() json.RawMessage { return []byte(`"` + large + `"`) }}))
	check(log.Decided(t.Context(), guard.Decision{Reason: large[1000:]}))
	check(log.Close())
	if all := records(path); len(all) != 3 || all[1].Kind != audit.KindOutcome || all[1].Result != nil || all[2].Reason != large[1000:] {
		t.Errorf("the log has %d records; want a start, an outcome with no result, and the last decision", len(all))
	}
}

// A result just under the depth that encoding/json reads is over it inside a line.
func TestADeepResultLeavesTheLogReadable(t *testing.T) {
	path := newPath(t)
	log := must(audit.Open(path, keys, audit.Options{Results: true}))
	check(log.Completed(t.Context(), guard.Completion{Result: func() json.RawMessage {
		return []byte(strings.Repeat("[", 9999) + strings.Repeat("]", 9999))
	}}))
	check(log.Close())
	if got := records(path); len(got) != 2 || got[1].Result != nil {
		t.Errorf("the log has %d records, or has kept the result", len(got))
	}
}

package approval_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
)

var noon = time.Date(2026, time.January, 5, 12, 0, 0, 0, time.UTC)

// restored returns a queue whose store holds the values in a JSON object.
func restored(t *testing.T, text []byte) *approval.Queue {
	var values map[string]json.RawMessage
	store, err := guard.NewMemoryStore(), json.Unmarshal(text, &values)
	for key, value := range values {
		err = errors.Join(err, store.Update(t.Context(), noon, []string{key}, func(records []guard.Record) error {
			records[0].Value, records[0].Changed = value, true
			return nil
		}))
	}
	if err != nil {
		t.Fatal(err)
	}
	return approval.NewQueue(approval.QueueOptions{Store: store, Pending: true, MaxOpen: 2, Now: guardtest.NewClock(noon).Now})
}

// The file is a queue of version 1, with one request that is pending and one that
// is approved. It must never change.
func TestVersion1(t *testing.T) {
	text, err := os.ReadFile("testdata/queue-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	queue := restored(t, text)
	pending, err := queue.Pending(t.Context())
	if err != nil || len(pending) != 1 {
		t.Fatal(pending, err)
	}
	const want = `Call: pay (write)
For:  ann
      item = "harp"
      price = 900
      pin = "[redacted]"
Why:  costly: That is a lot.
Run:  1 admitted, 0 refused; may have read untrusted text
      1. look succeeded
`
	if got := approval.Summarize(pending[0].Request).String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if _, err := queue.Approve(t.Context(), guard.Request{Binding: "a third", Time: noon, Expires: noon.Add(time.Minute)}); !errors.Is(err, approval.ErrFull) {
		t.Errorf("with both slots in use: %v", err)
	}
	answered, err := queue.Answered(t.Context())
	if err != nil || len(answered) != 1 {
		t.Fatal(answered, err)
	}
	if got, err := queue.Approve(t.Context(), answered[0].Request); err != nil || got != (guard.Answer{Approved: true, ID: answered[0].ID, By: "bob", Note: "Checked."}) {
		t.Errorf("the approved request got %+v, %v", got, err)
	}

	queue = restored(t, bytes.ReplaceAll(text, []byte(`"version": 1`), []byte(`"version": 3`)))
	if _, err := queue.Approve(t.Context(), answered[0].Request); err == nil || !strings.Contains(err.Error(), "upgrade guardgen") {
		t.Errorf("on a later version: %v", err)
	}
}

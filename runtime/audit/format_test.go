package audit_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/audit"
)

// The file is a log of version 1: a record of each kind, with its optional fields,
// and then the same again, encrypted. It must never change.
func TestVersion1(t *testing.T) {
	const written = 8
	path, text := newPath(t), must(os.ReadFile("testdata/log-v1.jsonl"))
	check(os.WriteFile(path, text, 0o600))
	pay(t, path, keys, audit.Options{}, 1)

	got, lines := records(path), bytes.Split(text, []byte("\n"))
	if len(got) != written+3 {
		t.Fatalf("the log has %d records after a writer added 3 to %d", len(got), written)
	}
	for i, r := range got[:written] {
		var want struct{ Record map[string]json.RawMessage }
		var fields map[string]json.RawMessage
		check(json.Unmarshal(lines[i%(written/2)], &want))
		check(json.Unmarshal(must(json.Marshal(r)), &fields))
		for name, value := range want.Record {
			if name != "time" && !bytes.Equal(fields[name], value) {
				t.Errorf("record %d has the %s %s, want %s", r.Seq, name, fields[name], value)
			}
		}
	}

	check(os.WriteFile(path, bytes.ReplaceAll(text, []byte(`{"v":1,`), []byte(`{"v":2,`)), 0o600))
	if _, err := audit.Open(path, keys, audit.Options{}); err == nil || !strings.Contains(err.Error(), "needs an upgrade") {
		t.Errorf("on a later version: %v", err)
	}
}

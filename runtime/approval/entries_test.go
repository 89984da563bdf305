package approval

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

func TestALargeRecordIsNeitherWrittenNorRead(t *testing.T) {
	var r guard.Record
	if err := save(&r, Entry{Note: strings.Repeat("a", maxRecord)}, time.Time{}); !errors.Is(err, errTooLarge) || r.Changed {
		t.Errorf("save: got %v, and changed is %t", err, r.Changed)
	}
	if _, err := load(guard.Record{Value: make([]byte, maxRecord+1)}); !errors.Is(err, errTooLarge) {
		t.Errorf("load: got %v", err)
	}
}

// A replica that reads only version 1 must not take a corrected yes for a plain one.
func TestOnlyACorrectionRaisesTheVersion(t *testing.T) {
	for correction, version := range map[guard.Correction]string{"": `{"version":1,`, `{"price":5}`: `{"version":2,`} {
		var r guard.Record
		err := save(&r, Entry{ID: "0123456789abcdef-0123456789ab", Status: Approved, Correction: correction}, time.Time{})
		got, loadErr := load(r)
		if err != nil || loadErr != nil || got.Correction != correction || !strings.HasPrefix(string(r.Value), version) {
			t.Errorf("saved %s, and loaded %+v: %v, %v", r.Value, got, err, loadErr)
		}
	}
}

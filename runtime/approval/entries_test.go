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

package guard

import (
	"fmt"
	"testing"
	"time"
)

func TestMemoryStoreFollowsLiveRecords(t *testing.T) {
	s := NewMemoryStore().(*memoryStore)
	for i := range 100_000 { // a new principal each second, with a window of a minute
		now := time.Unix(int64(i), 0)
		if err := s.Update(t.Context(), now, []string{fmt.Sprint(i)}, func(records []Record) error {
			records[0].Value, records[0].Expires, records[0].Changed = []byte{1}, now.Add(time.Minute), true
			return nil
		}); err != nil {
			t.Fatal(err)
		}
		if i%97 != 0 {
			continue
		}
		held := 0
		for range s.entries.Range {
			held++
		}
		if held < min(i+1, 60) || held > 1100 {
			t.Fatalf("after %d principals the store holds %d records", i+1, held)
		}
	}
}

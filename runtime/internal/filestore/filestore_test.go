package filestore

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

var now = time.Date(2029, 1, 1, 0, 0, 0, 0, time.UTC)

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "store.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func values(t *testing.T, path string, at time.Time, prefix string) string {
	s, err := Open(t.Context(), path)
	if err != nil {
		return err.Error()
	}
	records, err := s.Scan(t.Context(), at, prefix)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, r := range records {
		fmt.Fprintf(&text, "%s=%s ", r.Key, r.Value)
	}
	return text.String()
}

func TestVersion1(t *testing.T) {
	v1, err := os.ReadFile("testdata/store-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	path := file(t, "\ufeff"+string(v1))
	for got, want := range map[string]string{
		values(t, path, now, "main/"):             "main/run/a=kept main/salt=salt ",
		values(t, path, now, "main/run"):          "main/run/a=kept ",
		values(t, path, now.AddDate(1, 0, 0), ""): "main/salt=salt ",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnotherFileIsNotOverwritten(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2}`:              "upgrade guardgen",
		`{"version": 1, "tools": []}`: "is not a store",
		`{"version": 1, "rec`:         "is damaged",
	} {
		if got := values(t, file(t, text), now, ""); !strings.Contains(got, want) {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestStoresOnOneFileLoseNoUpdate(t *testing.T) {
	path := file(t, "")
	var wg sync.WaitGroup
	for i := range 20 {
		wg.Go(func() {
			var outcome error
			if i%2 == 1 {
				outcome = errors.New("undo")
			}
			s, err := Open(t.Context(), path)
			if err == nil {
				err = s.Update(t.Context(), now, []string{"count", "deleted"}, func(records []guard.Record) error {
					records[0].Value = append(records[0].Value, 'x')
					records[0].Changed, records[1].Changed = true, true
					return outcome
				})
			}
			if !errors.Is(err, outcome) {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if got := values(t, path, now, ""); got != "count=xxxxxxxxxx " {
		t.Errorf("got %q", got)
	}
}

package gateway

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSnapshotWithAByteOrderMark(t *testing.T) {
	if _, err := readSnapshot([]byte("\ufeff{\"tools\": []}\r\n")); err != nil {
		t.Error(err)
	}
}

func TestSnapshotOfVersion1(t *testing.T) {
	v1, err := os.ReadFile("testdata/snapshot-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	pins, err := readSnapshot(v1)
	if err != nil || len(pins) != 1 {
		t.Fatal(pins, err)
	}
	if p := pins[0]; p.info.Name != "wiki_search" || p.upstream != "wiki" || p.original != "search" || p.info.Description != "Search the wiki." {
		t.Errorf("read %+v", p)
	}
	if _, err := readSnapshot([]byte(`{"version": 2, "tools": {}}`)); !errors.Is(err, errLaterSnapshot) {
		t.Errorf("a later version: %v", err)
	}
	if _, err := readSnapshot([]byte(`{"version": -1, "tools": []}`)); err == nil {
		t.Error("a negative version was read")
	}
}

func TestTokensOfVersion1(t *testing.T) {
	v1, err := os.ReadFile("testdata/tokens-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	whole := fmt.Sprint(tokens{{hash("example"), "ann", []string{"staff"}}}, nil)
	for text, want := range map[string]string{
		string(v1): whole,
		"\xff\xfe" + strings.Join(strings.Split(string(v1), ""), "\x00") + "\x00": whole, // UTF-16
		`{"version": 2, "holders": {}}`:                                           "has version 2",
		`{"tokens": []}`:                                                          "has no version",
	} {
		path := filepath.Join(t.TempDir(), "tokens.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(readTokens(path)); !strings.Contains(got, want) {
			t.Errorf("%.20q: got %s, want %s", text, got, want)
		}
	}
}

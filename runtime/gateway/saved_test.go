package gateway

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFilesWithAByteOrderMark(t *testing.T) {
	if _, err := readSnapshot([]byte("\ufeff{\"tools\": []}\r\n")); err != nil {
		t.Error(err)
	}
	path := filepath.Join(t.TempDir(), "tokens.json")
	if err := os.WriteFile(path, []byte("\xff\xfe[\x00]\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := readTokens(path); err != nil {
		t.Error(err)
	}
}

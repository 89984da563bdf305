package audit_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/guardgen/guardgen/runtime/audit"
)

// FuzzVerify splices bytes into a log, and holds that it then fails to verify
// against its checkpoint, unless the records are whole.
func FuzzVerify(f *testing.F) {
	var logs [2][]byte
	var ends [2]audit.Checkpoint
	for i := range logs {
		path := newPath(f)
		ends[i] = pay(f, path, keys, audit.Options{Encrypt: i == 1}, 2)
		logs[i] = must(os.ReadFile(path))
		f.Add(uint8(i), uint16(20), uint16(1), []byte(`","mac":"`))
	}
	path := newPath(f)
	f.Fuzz(func(t *testing.T, which uint8, at, cut uint16, insert []byte) {
		original := logs[which%2]
		from := int(at) % len(original)
		changed := bytes.Join([][]byte{original[:from], original[min(from+int(cut), len(original)):]}, insert)
		check(os.WriteFile(path, changed, 0o600))
		_, err := audit.Verify(path, keys, audit.VerifyOptions{Checkpoints: ends[which%2:][:1]})
		if err == nil && !bytes.HasPrefix(changed, original) {
			t.Errorf("this verifies:\n%s", changed)
		}
	})
}

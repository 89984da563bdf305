package conformance

import (
	"path/filepath"
	"testing"

	"github.com/guardgen/guardgen/internal/testenv"
)

// Check requires that guardgen check has no finding in the test's module.
func Check(t *testing.T) {
	guardgen := filepath.Join(t.TempDir(), "guardgen.exe")
	testenv.Command(t, testenv.Root(), "go", "build", "-o", guardgen, "./cmd/guardgen")
	testenv.Command(t, ".", guardgen, "check", "./...")
}

package build

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/goscan"
	"github.com/guardgen/guardgen/generator/internal/manifest"
	"github.com/guardgen/guardgen/generator/internal/resolve"
	"github.com/guardgen/guardgen/internal/testenv"
)

// FuzzManifest holds that any manifest gives either diagnostics or Go source.
// Run it with -fuzzminimizetime=0, or nearly all the time goes to shrinking inputs.
func FuzzManifest(f *testing.F) {
	for _, dir := range []string{"examples/bank", "examples/injection", "runtime/internal/fixture/mail", "runtime/internal/fixture/shop"} {
		text, err := os.ReadFile(filepath.Join(testenv.Root(), dir, manifest.Name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := os.WriteFile(filepath.Join(dir, manifest.Name), text, 0o600); err != nil {
			t.Fatal(err)
		}
		diags := new(diag.List)
		file, err := manifest.Read(dir, diags)
		var files map[string][]byte
		if file != nil {
			file.Schemas = nil // a made-up path could name any file
			files, err = Render(resolve.Resolve(file, new(goscan.Result), diags), diags)
		}
		if err != nil || diags.Failed() != (files == nil) {
			t.Fatalf("%d files, %v, %v", len(files), err, diags)
		}
	})
}

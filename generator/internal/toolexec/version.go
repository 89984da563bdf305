package toolexec

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"

	"github.com/guardgen/guardgen/generator/internal/exempt"
)

// BuildID returns a hash of a tool's version, this program, and the baselines of
// the modules being built. The go command keys its cache by it, so a package that
// passed through an entry is analyzed again once that entry is gone.
func BuildID(version []byte) ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	self, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer self.Close()
	hash := sha256.New()
	hash.Write(version)
	if _, err := io.Copy(hash, self); err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	for _, module := range append(workspace(dir), dir) {
		baseline, _ := os.ReadFile(exempt.BaselineFor(module)) // the analyzer reports one that cannot be read
		fmt.Fprintf(hash, "%d %s", len(baseline), baseline)
	}
	return hash.Sum(nil), nil
}

// workspace returns the folders of the modules in the go.work around a folder.
// The go command has reported one that is malformed.
func workspace(dir string) (modules []string) {
	path := os.Getenv("GOWORK")
	if path == "" {
		path = exempt.Above(dir, "go.work")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	work, err := modfile.ParseWork(path, text, nil)
	if err != nil {
		return nil
	}
	for _, use := range work.Use {
		if !filepath.IsAbs(use.Path) {
			use.Path = filepath.Join(filepath.Dir(path), use.Path)
		}
		modules = append(modules, use.Path)
	}
	return modules
}

package confine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestExcept(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	ws := filepath.Join(top, "ws")
	if err := errors.Join(os.MkdirAll(ws+"/.git", 0o700), os.Mkdir(ws+"/src", 0o700), os.WriteFile(ws+"/.env", []byte("key"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"ws/notes": ".env", "ws/repo": ".git", "ws/a.pem": "src/a.go", "ws/via": "a.pem", "ws/self": ".", "ws/code": "src", "alias": "ws"} {
		if err := os.Symlink(target, filepath.Join(top, link)); err != nil {
			t.Skip("this system makes no symbolic links:", err)
		}
	}
	d := Dirs{Within: []string{filepath.Join(top, "alias")}, Except: []string{".env", ".git/**", "**/*.pem", "./Secrets/", "[!a]*.key"}}
	for _, path := range []string{
		".env", ".ENV", "./src/../.env", ws + "/.env", top + "/alias/.env", ".env/", ".env/a", "notes", "self/self/.env", "../ws/.env",
		".git", ".git/hooks/new", "repo/config", "a.pem", "via", "src/deep/.B.PEM", "x.pem/below", "secrets/a", "b.key",
	} {
		_, openErr := d.OpenFile(path, os.O_WRONLY|os.O_TRUNC|os.O_CREATE, 0o600)
		_, _, rootErr := d.Root(path)
		for _, err := range []error{d.Check(path), Except(d.Within)(path, d.Except), openErr, rootErr} {
			if !errors.Is(err, ErrOutside) {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	for _, path := range []string{".", "src/a.go", ".envrc", "src/.env", ".gitignore", ".github/a", "pem", "a.pem.txt", "code/a.go", "a.key"} {
		if err := d.Check(path); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	if got, want := d.Names("./code//a.go"), []string{filepath.Join(ws, "src", "a.go"), filepath.Join(top, "alias", "code", "a.go")}; !slices.Equal(got, want) {
		t.Errorf("Names gives %q, want %q", got, want)
	}
	for _, pattern := range []string{"", ".", "/etc", "../a", "!a", "**.pem", "[a", "*.{a,b}", `a\b`, "~/.ssh"} {
		if CheckPattern(pattern) == nil || (Dirs{Within: d.Within, Except: []string{pattern}}).Check("src/a.go") == nil {
			t.Errorf("the pattern %q passes", pattern)
		}
	}
}

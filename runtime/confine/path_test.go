package confine_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/confine"
)

// tree builds folders, files and links in a new folder, and returns its path.
func tree(t *testing.T) string {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	for _, dir := range []string{"in/sub/deep", "in-too", "second", "out/deep"} {
		check(t, os.MkdirAll(filepath.Join(top, dir), 0o755))
		check(t, os.WriteFile(filepath.Join(top, filepath.Dir(dir+"/x"), "file"), []byte(dir), 0o644))
	}
	for link, target := range map[string]string{
		"in/inner": "sub", "in/absolute": top + "/in/sub/deep/file", "in/across": "../second", "in/down": "sub/deep",
		"in/escape": "../out/deep", "in/dangling": "../out/new", "in/pending": "sub/new", "in/chain": "dangling",
		"in/loop": "loop", "alias": "in", "out/back": "../in/sub",
	} {
		if err := os.Symlink(target, filepath.Join(top, link)); err != nil {
			t.Skipf("this account cannot make symbolic links: %v", err)
		}
	}
	return top
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWithin(t *testing.T) {
	top := tree(t)
	t.Chdir(top)
	allowed := []string{
		"", ".", "sub", "new/deeper/file", "..name", "a..b", "~backup", "sub/../sub", "../in/sub", "inner/new", "absolute", "pending",
		"across/file", top + "/in", top + "/in/", top + "//in/./sub", top + "/alias/sub", top + "/second/new", "sub/deep/file/below",
	}
	refused := []string{
		"..", "../out", "sub/../../out", "new/../../out", top, top + "/in-too/file", top + "/in/../in-too", "a\x00b", "~", "~/file", "file:///file",
		"escape", "escape/file", "escape/new/deeper", "dangling", "chain", "loop", "new/../escape/file",
		"escape/../file",    // inside once cleaned, but outside to the system
		"down/../../in-too", // and the reverse
		strings.Repeat("a/", 20000),
	}
	for _, dirs := range [][]string{{top + "/in", top + "/second"}, {"alias/", "./second"}} {
		for _, path := range allowed {
			if err := confine.Within(path, dirs); err != nil {
				t.Errorf("%q in %q: %v", path, dirs, err)
			}
		}
		for _, path := range refused {
			err := confine.Within(path, dirs)
			if want := "the path must be inside an allowed directory: " + strings.Join(dirs, ", "); !errors.Is(err, confine.ErrOutside) || err.Error() != want {
				t.Errorf("%.40q in %q: %v, want %q", path, dirs, err, want)
			}
		}
	}
	for _, dirs := range [][]string{nil, {""}, {" "}, {"*"}, {"~"}, {"$HOME"}, {"a\x00"}} {
		if confine.Within("file", dirs) == nil || confine.Within(top, dirs) == nil || len(dirs) > 0 && confine.CheckDir(dirs[0]) == nil {
			t.Errorf("the list %q allows something", dirs)
		}
	}
}

// TestAllowedPathsStayInside lets the system resolve random paths.
func TestAllowedPathsStayInside(t *testing.T) {
	top := tree(t)
	names := strings.Fields(".. .. . in sub deep file inner down escape across out back alias absolute")
	random, allowed := rand.New(rand.NewPCG(1, 1)), 0
	for range 10000 {
		path := top + "/in"
		for range 1 + random.IntN(4) {
			path += "/" + names[random.IntN(len(names))]
		}
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			continue
		}
		inside := strings.HasPrefix(target+"/", top+"/in/")
		switch err := confine.Within(path, []string{top + "/in"}); {
		case err == nil && !inside:
			t.Fatalf("%s is allowed, and leads to %s", path, target)
		case err != nil && inside && !strings.Contains(path, ".."):
			t.Fatalf("%s is refused, and leads to %s", path, target)
		case err == nil:
			allowed++
		}
	}
	if allowed < 500 {
		t.Errorf("only %d paths were allowed", allowed)
	}
}

func TestOpenFile(t *testing.T) {
	top := tree(t)
	dirs := []string{top + "/in", top + "/second"}
	for path, created := range map[string]string{"pending": "in/sub/new", "across/new": "second/new", "absolute": "in/sub/deep/file"} {
		f, err := confine.OpenFile(path, dirs, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
		check(t, err)
		_, err = f.WriteString(path)
		check(t, errors.Join(err, f.Close()))
		if text, err := os.ReadFile(filepath.Join(top, created)); string(text) != path {
			t.Errorf("writing %s left %q in %s: %v", path, text, created, err)
		}
	}
	if _, err := confine.OpenFile("dangling", dirs, os.O_WRONLY|os.O_CREATE, 0o644); !errors.Is(err, confine.ErrOutside) {
		t.Errorf("opening a link to the outside: %v", err)
	}
}

func TestRootHoldsAfterALinkSwap(t *testing.T) {
	top := tree(t)
	root, name, err := confine.Root("sub/deep/file", []string{top + "/in"})
	check(t, err)
	defer root.Close()
	_, err = root.ReadFile(name)
	check(t, err)
	check(t, os.Rename(top+"/in/sub", top+"/in/moved"))
	check(t, os.Symlink("../out", top+"/in/sub"))
	if text, err := root.ReadFile(name); err == nil {
		t.Errorf("read %q from outside", text)
	}
}

func TestRootNamesALinkItself(t *testing.T) {
	top := tree(t)
	dirs := []string{top + "/in"}
	for path, want := range map[string]string{"inner": "inner", "inner/new": filepath.Join("sub", "new"), ".": ".", top + "/alias": ".", "sub/deep/..": "sub"} {
		root, name, err := confine.Root(path, dirs)
		check(t, err)
		check(t, root.Close())
		if name != want {
			t.Errorf("%s is named %s, want %s", path, name, want)
		}
	}
	if _, _, err := confine.Root(top+"/out/back", dirs); !errors.Is(err, confine.ErrOutside) {
		t.Errorf("a link that is itself outside: %v", err)
	}
}

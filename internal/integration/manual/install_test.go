package manual

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/guardgen/guardgen/internal/testenv"
)

const self = "github.com/guardgen/guardgen"

// mainJob starts a project with a command, generates it, runs it and checks it.
func mainJob(t *testing.T, dir string, guardgen ...string) {
	for _, step := range []string{"init", "generate"} {
		testenv.Command(t, dir, guardgen[0], append(guardgen[1:], step)...)
	}
	if out := testenv.Command(t, dir, "go", "run", "."); !strings.Contains(out, "refused: Notes must not hold passwords.") {
		t.Errorf("the program printed %s", out)
	}
	testenv.Command(t, dir, guardgen[0], append(guardgen[1:], "check")...)
	for _, linked := range strings.Fields(testenv.Command(t, dir, "go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", ".")) {
		if linked != "example.com/new" && !strings.HasPrefix(linked, self+"/runtime/") {
			t.Errorf("the program links %s", linked)
		}
	}
}

func newModule(t *testing.T, edits ...string) string {
	dir := t.TempDir()
	testenv.Command(t, dir, "go", "mod", "init", "example.com/new")
	testenv.Command(t, dir, "go", append([]string{"mod", "edit", "-fmt"}, edits...)...)
	return dir
}

// clone returns a clone of the last commit.
func clone(t *testing.T) string {
	git, dir := testenv.Program(t, "git", "install git"), t.TempDir()
	testenv.Command(t, dir, git, "clone", "--quiet", "--depth=1", "file://"+filepath.ToSlash(testenv.Root()), ".")
	return dir
}

func TestAsAToolFromAProxy(t *testing.T) {
	checkout, proxy := clone(t), t.TempDir()
	// The module cache keeps a version for good, so each tree gets its own.
	tree := sha256.Sum256([]byte(testenv.Command(t, checkout, "git", "rev-parse", "HEAD^{tree}")))
	version := fmt.Sprintf("v0.0.1-t%x", tree[:6])
	var archive bytes.Buffer
	if err := zip.CreateFromDir(&archive, module.Version{Path: self, Version: version}, checkout); err != nil {
		t.Fatal(err)
	}
	base := filepath.Join(proxy, self, "@v", version)
	write(t, base+".zip", archive.String())
	write(t, base+".mod", read(t, filepath.Join(checkout, "go.mod")))
	write(t, base+".info", fmt.Sprintf(`{"Version":%q}`, version))
	t.Setenv("GOPROXY", "file://"+filepath.ToSlash(proxy)+","+strings.TrimSpace(testenv.Command(t, ".", "go", "env", "GOPROXY")))
	t.Setenv("GONOSUMDB", self+","+strings.TrimSpace(testenv.Command(t, ".", "go", "env", "GONOSUMDB")))

	dir := newModule(t, "-require="+self+"@"+version, "-tool="+self+"/cmd/guardgen")
	testenv.Command(t, dir, "go", "mod", "tidy")
	mainJob(t, dir, "go", "tool", "guardgen")
}

func TestFromAGitURL(t *testing.T) {
	checkout := clone(t)
	mainJob(t, newModule(t, "-require="+self+"@v0.0.0", "-replace="+self+"="+checkout), install(t, checkout))
}

// TestFromDist also shows that everything builds for the other systems.
func TestFromDist(t *testing.T) {
	dist, host := t.TempDir(), runtime.GOOS+"-"+runtime.GOARCH
	testenv.Command(t, testenv.Root(), testenv.Program(t, "make", "install make"), "dist", "DIST="+dist, "PLATFORMS="+host+" darwin-arm64 windows-amd64")
	mainJob(t, newModule(t, "-require="+self+"@v0.0.0", "-replace="+self+"="+testenv.Root()), filepath.Join(dist, host, "guardgen"))
}

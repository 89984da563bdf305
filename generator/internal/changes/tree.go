package changes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/guardgen/guardgen/generator/internal/exempt"
)

// A tree is one version of a repository, as files.
type tree struct {
	root  string
	files []string // those under comparison, from root, with slashes
}

func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(exit.Stderr))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

func listing(ctx context.Context, dir string, env []string, flags ...string) ([]string, error) {
	out, err := git(ctx, dir, env, append([]string{"ls-files", "-z", "--full-name", "--cached"}, flags...)...)
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(name string) bool {
		return name == "" || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return part == "vendor" || part == "testdata" })
	}), err
}

// trees returns the repository at ref, written below scratch, and as it is now.
// It uses an index of its own, so the user's is untouched.
func trees(ctx context.Context, dir, ref, scratch string) (before, after tree, err error) {
	after.root, err = git(ctx, dir, nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return before, after, fmt.Errorf("%w; run diff inside a git repository", err)
	}
	id, err := git(ctx, dir, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{tree}")
	if err != nil {
		return before, after, fmt.Errorf("%q is not a commit of this repository; name a branch, tag or hash, and in CI fetch it first", ref)
	}
	below, prefixed := git(ctx, dir, nil, "rev-parse", "--show-prefix")
	// The baseline that covers a folder stands beside a go.mod, which may be above it.
	elsewhere := func(name string) bool {
		above, base := path.Split(name)
		return !strings.HasPrefix(name, below) && (base != exempt.Baseline || !strings.HasPrefix(below, above))
	}
	files, current := listing(ctx, after.root, nil, "--others", "--exclude-standard")
	after.keep(slices.DeleteFunc(files, elsewhere))
	before.root = filepath.Join(scratch, "tree", filepath.Base(after.root)) // a registry may be named after its folder
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	_, read := git(ctx, after.root, index, "read-tree", id)
	_, written := git(ctx, after.root, index, "checkout-index", "--all", "--prefix="+filepath.ToSlash(before.root)+"/")
	all, listed := listing(ctx, after.root, index)
	for _, name := range all {
		if path.Base(name) == "go.mod" {
			err = errors.Join(err, before.anchor(name, after))
		}
	}
	before.keep(slices.DeleteFunc(all, elsewhere))
	return before, after, errors.Join(err, prefixed, read, written, current, listed)
}

// keep makes the tree's files those of the names that are files in it.
func (t *tree) keep(names []string) {
	t.files = slices.DeleteFunc(union(names, nil), func(name string) bool {
		info, err := os.Stat(t.path(name))
		return err != nil || info.IsDir()
	})
}

func (t tree) path(name string) string { return filepath.Join(t.root, filepath.FromSlash(name)) }

// anchor points a copied go.mod's replacements at the folders that they meant:
// in the copy for those inside the repository, however their paths are written.
func (t tree) anchor(name string, original tree) error {
	if info, err := os.Lstat(t.path(name)); err != nil || !info.Mode().IsRegular() {
		return err
	}
	text, err := os.ReadFile(t.path(name))
	if err != nil {
		return err
	}
	mod, err := modfile.Parse(name, text, nil)
	if err != nil {
		return nil // the go command says what is wrong, if the module matters
	}
	for _, r := range mod.Replace {
		if r.New.Version != "" {
			continue
		}
		target := r.New.Path
		if !filepath.IsAbs(target) {
			target = original.path(path.Join(path.Dir(name), target))
		}
		if resolved, err := filepath.EvalSymlinks(target); err == nil {
			target = resolved // as git gives the root
		}
		if inside, err := filepath.Rel(original.root, target); err == nil && filepath.IsLocal(inside) {
			target = t.path(inside)
		}
		err = errors.Join(err, mod.AddReplace(r.Old.Path, r.Old.Version, target, ""))
	}
	text, formatErr := mod.Format()
	return errors.Join(err, formatErr, os.WriteFile(t.path(name), text, 0o600))
}

// registries returns the folders that hold a manifest or a generated registry.
func (t tree) registries() (dirs []string) {
	for _, name := range t.files {
		if base := path.Base(name); base == "guardgen.yaml" || base == "guardgen.yml" || base == "guardgen_tools.go" {
			dirs = append(dirs, path.Dir(name))
		}
	}
	return union(dirs, nil)
}

// An exemption is named by its file, function and text, not by its line.
type exemption struct{ name, covers string }

func (t tree) exemptions() (all []exemption, err error) {
	counts := map[string]int{}
	for _, file := range t.files {
		found, err := exempt.Read(t.path(file))
		if err != nil {
			return nil, err
		}
		for _, e := range found {
			name := fmt.Sprintf("in %s, `%s`", strings.TrimPrefix(e.Func+" of "+file, " of "), e.Text)
			counts[name]++
			all = append(all, exemption{strings.TrimSuffix(fmt.Sprintf("%s #%d", name, counts[name]), " #1"), e.Covers})
		}
	}
	return all, nil
}

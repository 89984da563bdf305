package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"
)

// locate finds the file that an entry of extends names in another file.
func (l *baseLoader) locate(entry string, from link) (found link, err error) {
	entry = strings.ReplaceAll(entry, `\`, "/")
	if strings.HasPrefix(entry, "./") || strings.HasPrefix(entry, "../") {
		found.path = filepath.Join(filepath.Dir(from.path), filepath.FromSlash(entry))
		found.name = path.Join(path.Dir(from.name), entry)
	} else {
		found.name = entry
		found.path, err = l.inModule(entry)
	}
	if err != nil {
		return found, err
	}
	found.resolved, err = filepath.EvalSymlinks(found.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no such file; correct the path, which starts at the file that names it, or at the root of its module")
	}
	return found, err
}

// A listedModule is what the go command says of a module.
type listedModule struct{ Path, Version, Dir string }

// inModule returns the path of a file in the module that go.mod requires for it.
func (l *baseLoader) inModule(entry string) (string, error) {
	if _, err := os.Stat(filepath.Join(l.dir, entry)); err == nil && filepath.IsLocal(entry) {
		return "", fmt.Errorf("an entry names a file in a Go module unless it starts with ./ or ../; write ./%s", entry)
	}
	if !strings.Contains(entry, "/") || module.CheckImportPath(entry) != nil {
		return "", errors.New("write a path that starts with ./ or ../, or a module's path and a file in it, with no version, such as example.com/policy/base.yaml")
	}
	var candidates []string // the longest first, as the go command prefers it
	for dir := path.Dir(entry); dir != "."; dir = path.Dir(dir) {
		candidates = append(candidates, dir)
	}
	modules, err := l.goModules(append([]string{"list", "-mod=readonly", "-m", "-e", "-json"}, candidates...))
	if err != nil {
		return "", err
	}
	for _, m := range modules {
		inside, holds := strings.CutPrefix(entry, m.Path+"/")
		if !holds || m.Version == "" && m.Dir == "" {
			continue
		}
		if m.Dir == "" {
			downloaded, err := l.goModules([]string{"mod", "download", "-json", m.Path})
			if err != nil || len(downloaded) == 0 {
				return "", errors.Join(fmt.Errorf("its module is not on this machine; run 'go mod download %s'", m.Path), err)
			}
			m = downloaded[0]
		}
		return filepath.Join(m.Dir, filepath.FromSlash(inside)), nil
	}
	return "", errors.New("go.mod requires no module that holds it; run 'go get' with that module's path, and import its package so that 'go mod tidy' keeps it")
}

func (l *baseLoader) goModules(args []string) (modules []listedModule, err error) {
	var stderr bytes.Buffer
	cmd := exec.Command("go", args...) //nolint:noctx // loading a registry takes no context
	cmd.Dir, cmd.Stderr = l.dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	for dec := json.NewDecoder(bytes.NewReader(out)); dec.More(); {
		var m listedModule
		if err := dec.Decode(&m); err != nil {
			return nil, err
		}
		modules = append(modules, m)
	}
	return modules, nil
}

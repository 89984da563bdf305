package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	// These bound the work spent on one path, and are above every system's own limits.
	longestPath = 32 << 10
	mostLinks   = 255

	separator = string(filepath.Separator)
)

// CheckDir reports whether an entry of a list of directories is well formed.
// The directory need not exist.
func CheckDir(entry string) error {
	switch {
	case strings.TrimSpace(entry) == "":
		return errors.New("a directory is empty text; write its path, or . for the working directory")
	case strings.ContainsRune(entry, 0):
		return errors.New("a directory holds a NUL character; remove it")
	case strings.ContainsAny(entry, "*?"):
		return errors.New("a directory is not a pattern; name the directory itself, which covers all that is below it")
	case strings.HasPrefix(entry, "~") || strings.HasPrefix(entry, "$") || strings.Contains(entry, "${"):
		return errors.New("~ and $ are not expanded in a directory; write the path in full, or pass it in a param")
	}
	return nil
}

// Within returns nil if a path, with its symbolic links followed, is one of
// the directories or lies below one. The file need not exist. A relative path
// is taken from the first directory, and a relative directory from the working
// directory.
func Within(path string, dirs []string) error { return Dirs{Within: dirs}.Check(path) }

// Dirs is an argument's within, together with its except.
type Dirs struct {
	Within []string
	// Except holds patterns, relative to each directory, that are refused with all
	// below them. They ignore case. A ** stands for any number of directories.
	Except []string
}

// Check is [Within], and also refuses a path that is excepted as it was given,
// as it resolves, or at any link between the two.
func (d Dirs) Check(path string) error {
	_, err := d.locate(path)
	return err
}

// Names returns the absolute path of the file that a path leads to, and then
// that of the path itself if it differs. A path that is not allowed is its own name.
func (d Dirs) Names(path string) []string {
	at, err := d.locate(path)
	if err != nil {
		return []string{path}
	}
	return slices.Compact([]string{filepath.Join(at.dir, at.target), filepath.Clean(at.whole)})
}

// OpenFile is [os.OpenFile] for a path that [Within] allows. It opens the file
// through an [os.Root], so it holds even if links change in the meantime.
func OpenFile(path string, dirs []string, flag int, perm fs.FileMode) (*os.File, error) {
	return Dirs{Within: dirs}.OpenFile(path, flag, perm)
}

// OpenFile is [OpenFile] for a path that [Dirs.Check] allows.
func (d Dirs) OpenFile(path string, flag int, perm fs.FileMode) (*os.File, error) {
	at, err := d.locate(path)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(at.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(at.target, flag, perm)
}

// Root opens the directory that holds a path that [Within] allows, and returns
// the path's name in it, for the methods of [os.Root]. If the path ends in a
// link, the name is that of the link, so that Remove and Rename act on it. The
// caller closes the root.
func Root(path string, dirs []string) (root *os.Root, name string, err error) {
	return Dirs{Within: dirs}.Root(path)
}

// Root is [Root] for a path that [Dirs.Check] allows. The root itself knows
// nothing of Except, so use it with that name only.
func (d Dirs) Root(path string) (root *os.Root, name string, err error) {
	at, err := d.locate(path)
	if err != nil {
		return nil, "", err
	}
	name = at.target
	if parent, last := filepath.Split(at.whole); filepath.IsLocal(last) && name != "." {
		resolved, _, err := resolve(parent)
		if err != nil {
			return nil, "", err
		}
		entry, ok := find(resolved, d.Within)
		if !ok {
			return nil, "", outside(d.Within)
		}
		at.dir, name = entry.dir, filepath.Join(entry.target, last)
	}
	root, err = os.OpenRoot(at.dir)
	return root, name, err
}

// A location is a path that lies in an allowed directory.
type location struct {
	whole  string // absolute, but otherwise as given
	dir    string // the allowed directory, with no links in it
	target string // relative to dir, with no links in it
}

func outside(dirs []string) error {
	return refuse("the path must be inside an allowed directory", dirs)
}

func (d Dirs) locate(path string) (location, error) {
	dirs := d.Within
	if len(dirs) == 0 || len(path) > longestPath || strings.ContainsRune(path, 0) {
		return location{}, outside(dirs)
	}
	if !filepath.IsAbs(path) {
		first, err := absolute(dirs[0])
		if err != nil || expands(path) {
			return location{}, outside(dirs)
		}
		path = first + separator + path
	}
	// The system follows a link before it applies a .. after it, and a program
	// that cleans the path does the reverse. Both must end up inside.
	var at location
	readings := []string{filepath.Clean(path)}
	if strings.Contains(path, "..") {
		readings = append(readings, path)
	}
	names := []string{readings[0]}
	for _, reading := range readings {
		resolved, links, err := resolve(reading)
		names = append(append(names, resolved), links...)
		inside := false
		at, inside = find(resolved, dirs)
		if err != nil || !inside {
			return location{}, outside(dirs)
		}
	}
	at.whole = strings.TrimRight(filepath.FromSlash(path), separator)
	return at, d.checkExcept(names)
}

// expands reports whether a path that is not absolute is still not taken from
// the working directory, by the system or by common tools.
func expands(path string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(path), "/")
	return first == "~" || strings.EqualFold(first, "file:") || first == "" && path != "" || filepath.VolumeName(path) != ""
}

// absolute is filepath.Abs for an entry, without the cleaning.
func absolute(dir string) (string, error) {
	if err := CheckDir(dir); err != nil || filepath.IsAbs(dir) {
		return dir, err
	}
	if expands(dir) {
		return filepath.Abs(dir)
	}
	wd, err := os.Getwd()
	return wd + separator + dir, err
}

// find returns the first directory that holds a resolved path.
func find(resolved string, dirs []string) (location, bool) {
	for _, dir := range dirs {
		dir, err := absolute(dir)
		if err == nil {
			dir, _, err = resolve(dir)
		}
		if err != nil {
			continue
		}
		if target, err := filepath.Rel(dir, resolved); err == nil && filepath.IsLocal(target) {
			return location{dir: dir, target: target}, true
		}
	}
	return location{}, false
}

// resolve follows the links in an absolute path, as the system would. Unlike
// filepath.EvalSymlinks it goes on past what does not exist, and so follows a
// dangling link to the file that a write would create. It also returns what the
// path was as it came to each link.
func resolve(path string) (resolved string, links []string, err error) {
	done, rest := split(path)
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		next := filepath.Join(done, name) // done has no links, so .. is its parent
		info, err := os.Lstat(next)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		case err != nil:
			return "", nil, err
		case info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0: // a Windows junction is irregular
			target, err := os.Readlink(next)
			if info.Mode()&fs.ModeSymlink == 0 && errors.Is(err, fs.ErrNotExist) {
				break // no link, but such as a file that OneDrive keeps
			}
			if err != nil {
				return "", nil, err
			}
			links = append(links, filepath.Join(next, rest))
			if len(links) > mostLinks {
				return "", nil, errors.New("too many symbolic links")
			}
			target = filepath.FromSlash(target)
			if filepath.IsAbs(target) || strings.HasPrefix(target, separator) {
				done, target = split(target)
			}
			rest = target + separator + rest
			continue
		}
		done = next
	}
	return done, links, nil
}

// split returns the top of an absolute path's volume, and the rest of the path.
func split(path string) (top, rest string) {
	volume := filepath.VolumeName(path)
	return volume + separator, filepath.FromSlash(path[len(volume):])
}

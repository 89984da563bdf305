package confine

import (
	"errors"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// CheckPattern reports whether an entry of except is well formed.
func CheckPattern(entry string) error {
	names := strings.Split(entry, "/")
	switch {
	case strings.TrimSpace(entry) == "" || path.Clean(entry) == ".":
		return errors.New("a pattern names nothing; write a path below the directory, such as .env")
	case path.IsAbs(entry) || filepath.VolumeName(entry) != "" || slices.Contains(names, "..") || names[0] == "~":
		return errors.New("a pattern is relative to each directory of within; write it with no leading / or ~ and no .., such as .git/**")
	case strings.HasPrefix(entry, "!"):
		return errors.New("a pattern cannot be negated; remove the !, since all that except lists is refused")
	case strings.ContainsAny(entry, "\\\x00"):
		return errors.New("a pattern has no backslash or NUL; separate its names with /")
	case strings.Contains(entry, "{") && strings.Contains(entry, ","):
		return errors.New("braces are not expanded in a pattern; give each choice its own entry")
	}
	for _, name := range names {
		if name != "**" && strings.Contains(name, "**") {
			return errors.New("** stands alone between slashes; write it as in **/*.pem")
		}
		if _, err := path.Match(name, ""); err != nil {
			return errors.New("a pattern has a malformed [ ]; close it, or write [[] for the character")
		}
	}
	return nil
}

// Except returns a test of a path against patterns, which are relative to each
// of the directories. It is [Dirs.Check] in the form that generated code uses.
func Except(dirs []string) func(path string, patterns []string) error {
	return func(path string, patterns []string) error { return Dirs{Within: dirs, Except: patterns}.Check(path) }
}

// checkExcept refuses a file if any of its names is excepted, in any directory.
func (d Dirs) checkExcept(names []string) error {
	for _, pattern := range d.Except {
		if CheckPattern(pattern) != nil {
			return refusal("no path is allowed, as a pattern of except is malformed")
		}
	}
	if len(d.Except) == 0 {
		return nil
	}
	for _, dir := range d.spellings() {
		for _, name := range names {
			below, err := filepath.Rel(fold(dir), fold(name))
			if err == nil && filepath.IsLocal(below) && d.excepts(below) {
				return refuse("the path must not be, or lead to, one that is excepted", d.Except)
			}
		}
	}
	return nil
}

// spellings returns each directory as it was written and as it resolves.
func (d Dirs) spellings() (dirs []string) {
	for _, dir := range d.Within {
		dir, err := absolute(dir)
		if err != nil {
			continue
		}
		dirs = append(dirs, dir)
		if resolved, _, err := resolve(dir); err == nil {
			dirs = append(dirs, resolved)
		}
	}
	return dirs
}

func (d Dirs) excepts(below string) bool {
	var names []string
	for name := range strings.SplitSeq(below, separator) {
		if runtime.GOOS == "windows" { // which reads ".env. " and ".env::$DATA" as .env
			name, _, _ = strings.Cut(name, ":")
			name = strings.TrimRight(name, ". ")
		}
		if name != "." {
			names = append(names, name)
		}
	}
	return slices.ContainsFunc(d.Except, func(pattern string) bool {
		pattern = strings.ReplaceAll(fold(path.Clean(pattern)), "[!", "[^")
		return matchesStart(strings.Split(pattern, "/"), names)
	})
}

// matchesStart reports whether a pattern matches a path or a directory above it.
func matchesStart(pattern, names []string) bool {
	reached := make([]bool, len(names)+1) // how many names the pattern so far can take
	reached[0] = true
	for _, step := range pattern {
		next := make([]bool, len(reached))
		for n := range next {
			switch {
			case step == "**":
				next[n] = reached[n] || n > 0 && next[n-1]
			case n > 0 && reached[n-1]:
				next[n], _ = path.Match(step, names[n-1]) // CheckPattern has passed it
			}
		}
		reached = next
	}
	return slices.Contains(reached, true)
}

func fold(text string) string { return strings.ToLower(strings.ToUpper(text)) }

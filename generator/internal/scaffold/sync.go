package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/check"
	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/manifest"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/program"
	"github.com/guardgen/guardgen/generator/internal/schema"
	"github.com/guardgen/guardgen/generator/internal/textfile"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
	"github.com/guardgen/guardgen/runtime/mismatch"
	"github.com/guardgen/guardgen/runtime/plain"
	"github.com/guardgen/guardgen/runtime/spell"
)

// A syncer brings one manifest up to date.
type syncer struct {
	*plan
	*editor
	path string
	file *manifest.File
	doc  *yamldoc.Node // with aliases and merge keys expanded

	done, left []string
}

// Sync adds to an existing manifest the tools and arguments that the code or a
// tool list has gained. It changes no policy, and prints what it leaves to the user.
func Sync(options Options, out io.Writer) error {
	s := &syncer{plan: &plan{Tags: options.Tags}}
	if err := s.open(options.Dir); err != nil {
		return err
	}
	s.collectScanned()
	if err := s.collectLists(options.From); err != nil {
		return err
	}
	s.sortEntries()
	for _, e := range s.file.Tools {
		s.updateEntry(e)
	}
	if err := s.addEntries(); err != nil {
		return err
	}
	if err := s.save(); err != nil {
		return err
	}
	return s.print(out)
}

// open scans the module and reads the manifest: that in dir, or with no dir the
// one in the working directory, or else the module's only one.
func (s *syncer) open(dir string) (err error) {
	s.dir, err = filepath.Abs(cmp.Or(dir, "."))
	if err != nil {
		return err
	}
	if err := s.scan(); err != nil {
		return err
	}
	diags := new(diag.List)
	s.path, err = manifest.Find(s.dir, diags)
	if err != nil {
		return err
	}
	if s.path == "" && dir == "" && s.report != nil && len(s.report.Registries) == 1 {
		s.dir = filepath.Join(s.module.Dir, strings.TrimPrefix(s.report.Registries[0].Package, s.module.Path))
		s.path, err = manifest.Find(s.dir, diags)
	}
	if s.path == "" {
		return cmp.Or(err, diags.Err(), fmt.Errorf("%s has no %s; give the folder that holds it, or draft one with 'guardgen init'", cmp.Or(dir, "this folder"), manifest.Name))
	}
	s.file, err = manifest.Read(s.dir, diags)
	err = cmp.Or(err, diags.Err())
	if err != nil {
		return err
	}
	text, err := textfile.Read(s.path)
	if err != nil {
		return err
	}
	s.doc = yamldoc.Parse(s.path, text, diags)
	s.editor, err = newEditor(text)
	return err
}

// collectLists reads the manifest's saved lists and the one given. If that one
// shares a tool with a saved list, it takes that list's place under schemas.
func (s *syncer) collectLists(from string) (err error) {
	var given []schema.Listed
	if from != "" {
		given, err = readList(from)
		if err != nil {
			return err
		}
		from, err = filepath.Abs(from)
		if err != nil {
			return err
		}
	}
	isGiven := func(tool schema.Listed) bool {
		return slices.ContainsFunc(given, func(other schema.Listed) bool { return other.Name == tool.Name })
	}
	for i, ref := range s.file.Schemas {
		path := filepath.FromSlash(ref.Name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.dir, path)
		}
		saved, err := readList(path)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(saved, isGiven) {
			if err := s.pointAt(i, path, from); err != nil {
				return err
			}
			saved, given = given, nil
		}
		s.collectListed(saved, true)
	}
	s.collectListed(given, false)
	return nil
}

// pointAt makes an entry of schemas name a newer list.
func (s *syncer) pointAt(index int, old, newer string) error {
	if old == newer {
		return nil
	}
	rel, err := filepath.Rel(s.dir, newer)
	if err != nil {
		return err
	}
	list := s.root.get("schemas").value
	if list == nil || index >= len(list.Content) || !s.replace(list.Content[index], filepath.ToSlash(rel)) {
		return fmt.Errorf("schemas is written in a way that sync cannot edit; copy %s over %s, and run sync again", program.Relative(newer), program.Relative(old))
	}
	s.done = append(s.done, fmt.Sprintf("schemas: read %s in the place of %s", filepath.ToSlash(rel), s.file.Schemas[index].Name))
	return nil
}

// updateEntry brings the arguments of an external tool up to date.
func (s *syncer) updateEntry(existing *manifest.Entry) {
	name, found := existing.Tool.Name, s.entries[existing.Tool.Name]
	switch {
	case existing.External == nil || !*existing.External || existing.Tool.Pattern():
		return
	case found == nil:
		if (!existing.Tool.Remote && !s.foundNothing() || existing.Tool.Remote && s.readAList) && !s.inCode(name) {
			s.left = append(s.left, fmt.Sprintf("%s: was not found; remove its entry if the tool is gone", name))
		}
		return
	case found.imported || found.shape() == nil:
		return
	}
	entry := s.root.get("tools").get(name)
	for _, pair := range cmp.Or(existing.Args, new(yamldoc.Node)).Pairs {
		s.updateArgument(found, pair, entry.get("args").get(pair.Key.Text))
	}
	missing := slices.DeleteFunc(found.Args(), func(a argument) bool { return existing.Args.Get(a.Name) != nil })
	if len(missing) == 0 {
		return
	}
	var names []string
	var pairs strings.Builder
	for _, a := range missing {
		names = append(names, a.Name)
		pairs.WriteString(a.String() + "\n")
	}
	target, text := entry.get("args"), pairs.String()
	if s.doc.Get("tools").Get(name).Get("args") == nil {
		target, text = entry, "args:\n"+indent(text)
	}
	if s.add(target, text) {
		s.done = append(s.done, fmt.Sprintf("%s: added the arguments %s", name, strings.Join(names, ", ")))
	} else {
		s.left = append(s.left, fmt.Sprintf("%s: has the arguments %s too; its entry is shared through an anchor, so add them by hand", name, strings.Join(names, ", ")))
	}
}

// updateArgument corrects or removes a declared argument, unless policy rests on it.
func (s *syncer) updateArgument(found *entry, declared yamldoc.Pair, written slot) {
	name := declared.Key.Text
	actual := found.shape().Field(declared.Key.Text)
	declaredType := cmp.Or(declared.Value.Get("type"), new(yamldoc.Node)).Text
	bare := !slices.ContainsFunc(declared.Value.Pairs, func(p yamldoc.Pair) bool {
		return !slices.Contains([]string{"type", "optional", "description"}, p.Key.Text)
	})
	switch {
	case name == "$defs":
	case found.shape().Lacks(name):
		if bare && !s.policyMentions(found.Name, name) && s.remove(written) {
			s.done = append(s.done, fmt.Sprintf("%s: removed the argument %s", found.Name, name))
			return
		}
		s.left = append(s.left, fmt.Sprintf("%s: has no argument %s; move its policy to the right one, and remove it", found.Name, name))
	case actual != nil && s.doc.Get("types").Get(declaredType) == nil && mismatch.Types(declaredType, actual.Type):
		if bare && s.replace(written.get("type").value, actual.Type) {
			s.done = append(s.done, fmt.Sprintf("%s: changed the type of %s from %s to %s", found.Name, name, declaredType, actual.Type))
			return
		}
		s.left = append(s.left, fmt.Sprintf("%s: gives %s the type %s, not %s; correct its type and the policy on it", found.Name, name, actual.Type, declaredType))
	}
}

// policyMentions reports whether policy outside a tool's args may use one of them.
func (s *syncer) policyMentions(tool, argument string) bool {
	var parts []*yamldoc.Node
	for _, pair := range slices.Concat(s.doc.Pairs, s.doc.Get("tools").Get(tool).Pairs) {
		if pair.Key.Text != "tools" && pair.Key.Text != "args" {
			parts = append(parts, pair.Value)
		}
	}
	for _, other := range s.doc.Get("tools").Pairs {
		parts = append(parts, other.Value.Get("after"), other.Value.Get("not_after"))
	}
	return slices.ContainsFunc(parts, func(n *yamldoc.Node) bool { return n != nil && strings.Contains(string(n.JSON()), argument) })
}

// addEntries drafts the tools that no entry covers and omit does not list.
func (s *syncer) addEntries() error {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		covered := slices.ContainsFunc(s.file.Tools, func(e *manifest.Entry) bool { return spell.Matches(e.Tool.Name, name) })
		omitted := slices.ContainsFunc(s.file.Omit, func(ref model.Ref) bool { return ref.Name == name })
		if covered || omitted || s.hasBody(name) || s.guardedElsewhere(name) {
			continue
		}
		text.WriteString(s.entries[name].String())
		s.done = append(s.done, fmt.Sprintf("%s: added, with the effect %s (%s)", name, s.entries[name].Effect, s.entries[name].Why))
	}
	target, pairs := s.root.get("tools"), text.String()
	if pairs == "" {
		return nil
	}
	if s.doc.Get("tools") == nil {
		target, pairs = s.root, "tools:\n"+indent(pairs)
	}
	if !s.add(target, pairs) {
		return fmt.Errorf("%s: tools is written in a way that sync cannot edit, so nothing was changed; add these entries by hand:\n%s", program.Relative(s.path), text.String())
	}
	return nil
}

// guardedElsewhere reports whether only other registries guard a tool of the code.
func (s *syncer) guardedElsewhere(name string) bool {
	readings := s.entries[name].readings
	return len(readings) > 0 && s.module != nil && len(check.ReadingsFor(s.importPath(), readings)) == 0
}

// save replaces the manifest in one step, if the new text still parses.
func (s *syncer) save() error {
	if len(s.changes) == 0 {
		return nil
	}
	text, diags := s.text(), new(diag.List)
	yamldoc.Parse(s.path, text, diags)
	if diags.Failed() {
		return fmt.Errorf("%s is laid out in a way that sync cannot edit, so nothing was changed; make these changes by hand:\n%s", program.Relative(s.path), strings.Join(s.done, "\n"))
	}
	path, err := filepath.EvalSymlinks(s.path)
	if err != nil {
		return err
	}
	original, errRead := os.ReadFile(path)
	info, errStat := os.Stat(path)
	if err := errors.Join(errRead, errStat); err != nil {
		return err
	}
	temporary := path + ".sync"
	defer os.Remove(temporary)
	if err := os.WriteFile(temporary, savedLike(original, text), info.Mode().Perm()); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

func (s *syncer) print(out io.Writer) error {
	var b strings.Builder
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			b.WriteString(title + "\n")
		}
		for _, line := range lines {
			b.WriteString("  " + plain.Text(line) + "\n")
		}
	}
	path := program.Relative(s.path)
	section("Updated "+path+":", s.done)
	section("Left for you to decide in "+path+":", s.left)
	if len(s.done) > 0 {
		b.WriteString("Review the change, since the guard lets a declared tool be called. Then run go generate and guardgen check.\n")
	} else if len(s.left) == 0 {
		b.WriteString(path + " is up to date.\n")
	}
	_, err := io.WriteString(out, b.String())
	return err
}

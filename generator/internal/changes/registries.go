package changes

import (
	"errors"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/build"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
)

// A registry is the one in a folder of a tree.
type registry struct {
	*model.Registry // nil if it does not load
	tools           []*policy.Tool
	dir             string
}

// A pair is one registry at two times. Either is nil if there is none then.
type pair struct{ was, is *registry }

// load returns the registries of a tree, and why some of them do not load.
func (t tree) load(tags []string) (all []*registry, failed error) {
	for _, dir := range t.registries() {
		reg, diags, err := build.Load(t.path(dir), tags)
		var tools []*policy.Tool
		if reg != nil {
			tools = policy.Compile(reg, diags)
		}
		err = errors.Join(err, diags.Err())
		if err != nil {
			reg, failed = nil, errors.Join(failed, err)
		}
		all = append(all, &registry{reg, tools, dir})
	}
	return all, failed
}

// match pairs the registries of one folder. One in a new folder has moved from a
// folder that lost its own, if the two declare a tool of one name.
func match(before, after []*registry) (pairs []pair) {
	take := func(f func(*registry) bool) *registry {
		i := slices.IndexFunc(before, f)
		if i < 0 {
			return nil
		}
		taken := before[i]
		before = slices.Delete(before, i, i+1)
		return taken
	}
	for _, is := range after {
		pairs = append(pairs, pair{take(func(was *registry) bool { return was.dir == is.dir }), is})
	}
	for i, p := range pairs {
		if p.was == nil {
			pairs[i].was = take(func(was *registry) bool {
				return was.Registry != nil && slices.ContainsFunc(was.Tools, func(t *model.Tool) bool { return p.is.Tool(t.Name) != nil })
			})
		}
	}
	for _, was := range before {
		pairs = append(pairs, pair{was: was})
	}
	return pairs
}

func (d *Diff) compare(p pair, j *judge) {
	at := func(reg *registry) recorder { return recorder{&d.Changes, reg.dir, "all tools", j} }
	switch {
	case p.is == nil:
		at(p.was).note(Unknown, "the registry is removed, so its tools are gone or have no guard")
	case p.was == nil:
		at(p.is).registry(new(model.Registry), p.is.Registry)
	case p.was.Registry == nil:
		at(p.is).note(Unknown, "the registry at %s does not load, so nothing can be compared", d.Ref)
	default:
		at(p.is).value("the folder", p.was.dir, p.is.dir, Unknown)
		at(p.is).registry(p.was.Registry, p.is.Registry)
	}
}

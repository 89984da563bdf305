package changes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/guardgen/guardgen/generator/internal/model"
)

// surface compares how tools reach the agent, and what a gateway reaches.
func (r recorder) surface(before, after *model.Registry) {
	members(r.about("gateway"), "upstream", before.Upstreams, after.Upstreams, func(u model.Upstream) string { return u.Name }, Looser, func(was, is model.Upstream) {
		r.about("upstream "+is.Name).upstream(was, is)
	})
	for _, name := range union(slices.Collect(maps.Keys(before.Pins)), slices.Collect(maps.Keys(after.Pins))) {
		r.about("tool "+name).pin(name, before, after)
	}
}

func (r recorder) upstream(was, is model.Upstream) {
	const defaultTimeout = time.Minute
	quoted := func(words []string) string { return strings.TrimPrefix(fmt.Sprintf("%q", words), "[]") }
	r.value("command", quoted(was.Command), quoted(is.Command), Unknown)
	r.value("dir", was.Dir, is.Dir, Unknown)
	r.value("url", was.URL, is.URL, Unknown)
	r.value("token_env", was.TokenEnv, is.TokenEnv, Unknown)
	members(r, "in env,", was.Env, is.Env, itself, Looser, nil)
	if len(was.Roots) == 0 || len(is.Roots) == 0 {
		// With no roots, a server works where it chooses.
		r.value("roots", quoted(was.Roots), quoted(is.Roots), Unknown)
	} else {
		members(r, "in roots,", was.Roots, is.Roots, itself, Looser, nil)
	}
	members(r, "in allow, which no policy covers,", was.Allow, is.Allow, itself, Looser, nil)
	limit(r, "timeout", cmp.Or(was.Timeout, defaultTimeout), cmp.Or(is.Timeout, defaultTimeout))
}

// pin compares a tool of a gateway's snapshot, as far as its entry does not.
func (r recorder) pin(name string, before, after *model.Registry) {
	was, is := before.Pins[name], after.Pins[name]
	hasEntry := before.Tool(name) != nil && after.Tool(name) != nil
	switch {
	case was == nil && before.Lookup(name) != nil && after.Lookup(name) != nil:
		entry := after.Lookup(name)
		r.note(Looser, "is a new %s tool of the snapshot, under the entry %s", entry.Effect, entry.Name)
	case is == nil && after.Lookup(name) != nil:
		r.note(Tighter, "is removed from the snapshot")
	case was != nil && is != nil:
		for _, key := range union(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is))) {
			if was[key] != is[key] && (!hasEntry || key != "inputSchema" && key != "outputSchema") {
				r.note(Unknown, "its %s in the snapshot changes", key)
			}
		}
	}
}

// heirs returns the patterns that may take over some names of one that is gone.
func heirs(gone *model.Tool, after *model.Registry) (names []string) {
	ends := func(t *model.Tool) (prefix, suffix string) {
		return t.Name[:strings.Index(t.Name, "*")], t.Name[strings.LastIndex(t.Name, "*")+1:]
	}
	for _, t := range after.Tools {
		if !gone.Pattern() || !t.Pattern() {
			continue
		}
		// The stars of each can hold all that lies between the stars of the other.
		prefixA, suffixA := ends(gone)
		prefixB, suffixB := ends(t)
		if (strings.HasPrefix(prefixA, prefixB) || strings.HasPrefix(prefixB, prefixA)) &&
			(strings.HasSuffix(suffixA, suffixB) || strings.HasSuffix(suffixB, suffixA)) {
			names = append(names, t.Name)
		}
	}
	return names
}

// body names what runs when a tool is called.
func body(t *model.Tool) string {
	switch {
	case t.Handler() != "":
		return "the method " + t.Handler()
	case t.Func != nil:
		return "the function " + t.Func.Object.Pkg().Name() + "." + t.Func.Object.Name()
	}
	return "an external handler"
}

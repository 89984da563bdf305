package changes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/confine"
)

func (r recorder) commands(what string, was, is *model.Commands) {
	switch {
	case was == nil && is == nil:
	case was == nil:
		r.note(Tighter, "%s is added", what)
	case is == nil:
		r.note(Looser, "%s is dropped", what)
	default:
		members(r, "in "+what+", allow", uncovered(was.Allow, is.Allow, leads), uncovered(is.Allow, was.Allow, leads), itself, Looser, nil)
		members(r, "in "+what+", deny", uncovered(was.Deny, is.Deny, leads), uncovered(is.Deny, was.Deny, leads), itself, Tighter, nil)
		r.value("otherwise in "+what, was.Otherwise(), is.Otherwise(), looserIf(was.DenyOthers))
	}
}

// uncovered returns the entries that none of the others covers.
func uncovered[T any](entries, others []T, covers func(other, entry T) bool) []T {
	return slices.DeleteFunc(slices.Clone(entries), func(entry T) bool {
		return slices.ContainsFunc(others, func(other T) bool { return covers(other, entry) })
	})
}

// leads reports whether an entry of allow or deny is the leading words of another.
func leads(short, long string) bool { return strings.HasPrefix(long+" ", short+" ") }

// hosts ranks a list of hosts, in which '*' covers each public name.
func (r recorder) hosts(what string, was, is []string) {
	if len(was) == 0 || len(is) == 0 {
		r.allowed(what, was, is)
		return
	}
	covers := func(other, entry string) bool {
		public := confine.Hosts("https://"+strings.TrimPrefix(entry, "*."), []string{"*"}) == nil
		return other == entry || other == "*" && public && !strings.HasPrefix(entry, "params.")
	}
	members(r, "in "+what+",", uncovered(was, is, covers), uncovered(is, was, covers), itself, Looser, nil)
}

func (r recorder) except(path string, was, is *model.List) {
	if was == nil || is == nil {
		return // all of within comes or goes
	}
	patterns := func(l *model.List) []string { return cmp.Or(l.Except, new(model.List)).Entries }
	members(r, "in except of "+path+",", patterns(was), patterns(is), itself, Tighter, nil)
}

// after ranks the entries of after. One that gains a choice of tools is looser.
func (r recorder) after(was, is []model.Order) {
	name := func(o model.Order) string {
		return strings.TrimSuffix(strings.Join(union(o.Tools(), nil), " or ")+" by "+o.Key.Name, " by ")
	}
	// implies reports whether a call that meets one order meets another too.
	implies := func(other, o model.Order) bool {
		return other.Key.Name == o.Key.Name && len(union(o.Tools(), other.Tools())) == len(union(o.Tools(), nil))
	}
	members(r, "after", uncovered(was, is, implies), uncovered(is, was, implies), name, Tighter, nil)
}

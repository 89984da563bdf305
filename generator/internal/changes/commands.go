package changes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
)

func (r recorder) commands(what string, was, is *model.Commands) {
	switch {
	case was == nil && is == nil:
	case was == nil:
		r.note(Tighter, "%s is added", what)
	case is == nil:
		r.note(Looser, "%s is dropped", what)
	default:
		members(r, "in "+what+", allow", was.Allow, is.Allow, itself, Looser, nil)
		members(r, "in "+what+", deny", was.Deny, is.Deny, itself, Tighter, nil)
		r.value("otherwise in "+what, was.Otherwise(), is.Otherwise(), looserIf(was.DenyOthers))
	}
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
	// implied reports whether a call that meets the orders meets o too.
	implied := func(o model.Order, orders []model.Order) bool {
		return slices.ContainsFunc(orders, func(other model.Order) bool {
			return other.Key.Name == o.Key.Name && len(union(o.Tools(), other.Tools())) == len(union(o.Tools(), nil))
		})
	}
	dropped := slices.DeleteFunc(slices.Clone(was), func(o model.Order) bool { return implied(o, is) })
	added := slices.DeleteFunc(slices.Clone(is), func(o model.Order) bool { return implied(o, was) })
	members(r, "after", dropped, added, name, Tighter, nil)
}

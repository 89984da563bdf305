package guard

import (
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
	"github.com/guardgen/guardgen/runtime/internal/runstate"
)

// Order takes four stages. Those of after and not_after read what other tools'
// calls have left in the run, and those of completed and bans leave it.

// planAfter refuses a call until the tools in its after have succeeded.
func planAfter(t *tool) plan {
	orders := t.resolve(t.After)
	if orders == nil {
		return nil
	}
	return func() stage {
		s := new(orderKeys)
		return stage{prepare: s.preparer(t), check: func(c *call) verdict {
			for _, o := range orders {
				if !s.completed(c, o) && c.denyAt("after "+o.names(), CodeOrder, "after", "Call %s first, and wait until it has succeeded.", o.String()) != passed {
					return refused
				}
			}
			return passed
		}}
	}
}

// completed reports whether, for each of the call's keys, one of an order's tools has succeeded.
func (s *orderKeys) completed(c *call, o order) bool {
	s.met = s.met[:0]
	for _, earlier := range o.tools {
		if !c.run.Usage(earlier.index).Succeeded {
			continue
		}
		if o.key == "" {
			return true
		}
		for i, k := range s.read(c, earlier, o.key) {
			if i == len(s.met) {
				s.met = append(s.met, false)
			}
			s.met[i] = s.met[i] || c.run.Granted(runstate.Completed, k.Exact)
		}
	}
	return len(s.met) > 0 && !slices.Contains(s.met, false)
}

// planCompleted remembers the keys of a success, for other tools' after.
func planCompleted(t *tool) plan {
	arguments := t.keysReadBy(func(other *tool) []decl.Order { return other.After })
	if arguments == nil {
		return nil
	}
	return func() stage {
		s := new(orderKeys)
		return stage{prepare: s.preparer(t), settle: func(c *call) verdict {
			if c.outcome == Failed || c.noted().unensured || c.undecoded {
				return passed
			}
			for _, k := range s.read(c, t, arguments...) {
				c.run.Grant(runstate.Completed, k.Exact, k.Secret)
			}
			return passed
		}}
	}
}

// planNotAfter refuses a call once a tool in its not_after has been admitted.
func planNotAfter(t *tool) plan {
	orders := t.resolve(t.NotAfter)
	if orders == nil {
		return nil
	}
	return func() stage {
		s := &orderKeys{everyName: true, asSent: true}
		return stage{prepare: s.preparer(t), check: func(c *call) verdict {
			for _, o := range orders {
				called := c.run.Usage(o.tools[0].index).Admitted > 0
				if called && o.key != "" {
					called = slices.ContainsFunc(s.read(c, o.tools[0], o.key), func(k runstate.Key) bool { return c.run.Tallied(runstate.Bans, k) > 0 })
				}
				if called && c.denyAt("not_after "+o.names(), CodeOrder, "not_after", "This tool cannot follow %s, which this run has called.", o.String()) != passed {
					return refused
				}
			}
			return passed
		}}
	}
}

// planBans remembers the keys of an admitted call, for other tools' not_after.
func planBans(t *tool) plan {
	arguments := t.keysReadBy(func(other *tool) []decl.Order { return other.NotAfter })
	if arguments == nil {
		return nil
	}
	return func() stage {
		s := &orderKeys{everyName: true}
		add := func(c *call, change int) {
			for _, k := range s.keys {
				c.run.AddTally(runstate.Bans, k, change)
			}
		}
		return stage{
			prepare: s.preparer(t),
			check: func(c *call) verdict {
				return checkRoom(c, runstate.Bans, s.read(c, t, arguments...)...)
			},
			reserve: func(c *call) verdict {
				add(c, +1)
				return passed
			},
			release: func(c *call) { add(c, -1) },
		}
	}
}

// An order relates a call to earlier calls of any of some tools, with equal values of the
// argument key if there is one.
type order struct {
	tools []*tool // in not_after, just one
	key   string
}

func (o order) String() string {
	if o.key == "" {
		return o.names()
	}
	return o.names() + " with the same " + o.key
}

func (o order) names() string {
	var names []string
	for _, t := range o.tools {
		names = append(names, t.Name)
	}
	return strings.Join(names, " or ")
}

func (t *tool) resolve(declared []decl.Order) (orders []order) {
	for _, o := range declared {
		resolved := order{key: o.Key}
		for _, name := range append([]string{o.Tool}, o.Or...) {
			other := t.reg.byName[name]
			if other == nil {
				t.reg.invalid("%s is ordered by %s, which is not declared", t.Name, name)
				return nil
			}
			resolved.tools = append(resolved.tools, other)
		}
		orders = append(orders, resolved)
	}
	return orders
}

// keysReadBy returns the arguments of t that some tool's orders have as their key.
func (t *tool) keysReadBy(ordersOf func(*tool) []decl.Order) (arguments []string) {
	for _, other := range t.reg.tools {
		for _, o := range ordersOf(other) {
			if (o.Tool == t.Name || slices.Contains(o.Or, t.Name)) && o.Key != "" && !slices.Contains(arguments, o.Key) {
				arguments = append(arguments, o.Key)
			}
		}
	}
	return arguments
}

// orderKeys reads a call's keys for one stage.
type orderKeys struct {
	// A ban holds for everyName of a file, since the call may remove a link.
	// Version 1 of a saved run may hold the ban under the path asSent.
	everyName, asSent bool

	names map[int][]string // of each value that is a path, by its place in call.values
	keys  []runstate.Key
	met   []bool
}

// preparer returns the function that resolves paths, with nothing locked and
// before the body can change them. It is nil if no key of the tool is a path.
func (s *orderKeys) preparer(t *tool) func(*call) {
	if !t.hasMark(func(m decl.Mark) bool { return m.Names != nil }) {
		return nil
	}
	return func(c *call) {
		s.names = map[int][]string{}
		for i, v := range c.values.List {
			m := &t.Marks[v.Mark]
			if m.Names == nil {
				continue
			}
			names := m.Names(v.Text)
			if !s.everyName {
				names = names[:1]
			}
			if s.asSent {
				names = append(names, v.Text)
			}
			s.names[i] = names
		}
	}
}

// read returns the call's values of some arguments, as keys of the calls
// of a tool. Each item of a list is a key, and one key stands for no value.
func (s *orderKeys) read(c *call, of *tool, arguments ...string) []runstate.Key {
	keys := s.keys[:0]
	for _, argument := range arguments {
		scope, before := of.Name+"\x00"+argument, len(keys)
		for i, v := range c.values.List {
			m := &c.tool.Marks[v.Mark]
			if !m.Key || m.Path != argument {
				continue
			}
			if m.Names == nil {
				keys = append(keys, orderKey(c, scope, v.Text))
			}
			for _, name := range s.names[i] {
				key := orderKey(c, scope, name)
				key.Secret = key.Secret || c.isSecret(v.Text)
				keys = append(keys, key)
			}
		}
		if len(keys) == before {
			keys = append(keys, runstate.Key{Exact: provenance.Sum(scope+"\x00absent", "")})
		}
	}
	s.keys = keys
	return keys
}

func orderKey(c *call, scope, value string) runstate.Key {
	key := runstate.Key{Exact: provenance.Sum(scope, value), Secret: c.isSecret(value)}
	if c.reg.layout.HasSecrets {
		key.Blurred = provenance.Sum(scope+"\x00secret", "")
	}
	return key
}

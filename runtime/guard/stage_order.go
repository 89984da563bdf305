package guard

import (
	"slices"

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
		var keys []runstate.Key
		return stage{check: func(c *call) verdict {
			for _, o := range orders {
				done := c.run.Usage(o.tool.index).Succeeded
				if done && o.key != "" {
					keys = appendOrderKeys(keys[:0], c, o.tool, o.key)
					done = !slices.ContainsFunc(keys, func(k runstate.Key) bool { return !c.run.Granted(runstate.Completed, k.Exact) })
				}
				if !done && c.denyAt("after "+o.tool.Name, CodeOrder, "after", "Call %s first, and wait until it has succeeded.", o.String()) != passed {
					return refused
				}
			}
			return passed
		}}
	}
}

// planCompleted remembers the keys of a success, for other tools' after.
func planCompleted(t *tool) plan {
	arguments := t.keysReadBy(func(other *tool) []decl.Order { return other.After })
	if arguments == nil {
		return nil
	}
	return func() stage {
		var keys []runstate.Key
		return stage{settle: func(c *call) verdict {
			if c.outcome == Failed || c.noted().unensured || c.undecoded {
				return passed
			}
			keys = appendOrderKeys(keys[:0], c, t, arguments...)
			for _, k := range keys {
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
		var keys []runstate.Key
		return stage{check: func(c *call) verdict {
			for _, o := range orders {
				called := c.run.Usage(o.tool.index).Admitted > 0
				if called && o.key != "" {
					keys = appendOrderKeys(keys[:0], c, o.tool, o.key)
					called = slices.ContainsFunc(keys, func(k runstate.Key) bool { return c.run.Tallied(runstate.Bans, k) > 0 })
				}
				if called && c.denyAt("not_after "+o.tool.Name, CodeOrder, "not_after", "This tool cannot follow %s, which this run has called.", o.String()) != passed {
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
		var keys []runstate.Key
		add := func(c *call, change int) {
			for _, k := range keys {
				c.run.AddTally(runstate.Bans, k, change)
			}
		}
		return stage{
			check: func(c *call) verdict {
				keys = appendOrderKeys(keys[:0], c, t, arguments...)
				return checkRoom(c, runstate.Bans, keys...)
			},
			reserve: func(c *call) verdict {
				add(c, +1)
				return passed
			},
			release: func(c *call) { add(c, -1) },
		}
	}
}

// An order relates a call to earlier calls of a tool, with equal values of the
// argument key if there is one.
type order struct {
	tool *tool
	key  string
}

func (o order) String() string {
	if o.key == "" {
		return o.tool.Name
	}
	return o.tool.Name + " with the same " + o.key
}

func (t *tool) resolve(declared []decl.Order) (orders []order) {
	for _, o := range declared {
		if other := t.reg.byName[o.Tool]; other != nil {
			orders = append(orders, order{other, o.Key})
		} else {
			t.reg.invalid("%s is ordered by %s, which is not declared", t.Name, o.Tool)
		}
	}
	return orders
}

// keysReadBy returns the arguments of t that some tool's orders have as their key.
func (t *tool) keysReadBy(ordersOf func(*tool) []decl.Order) (arguments []string) {
	for _, other := range t.reg.tools {
		for _, o := range ordersOf(other) {
			if o.Tool == t.Name && o.Key != "" && !slices.Contains(arguments, o.Key) {
				arguments = append(arguments, o.Key)
			}
		}
	}
	return arguments
}

// appendOrderKeys adds the call's values of some arguments, as keys of the calls
// of a tool. Each item of a list is a key, and one key stands for no value.
func appendOrderKeys(keys []runstate.Key, c *call, of *tool, arguments ...string) []runstate.Key {
	for _, argument := range arguments {
		scope, before := of.Name+"\x00"+argument, len(keys)
		for _, v := range c.values.List {
			if m := &c.tool.Marks[v.Mark]; m.Key && m.Path == argument {
				keys = append(keys, orderKey(c, scope, v.Text))
			}
		}
		if len(keys) == before {
			keys = append(keys, runstate.Key{Exact: provenance.Sum(scope+"\x00absent", "")})
		}
	}
	return keys
}

func orderKey(c *call, scope, value string) runstate.Key {
	key := runstate.Key{Exact: provenance.Sum(scope, value), Secret: c.isSecret(value)}
	if c.reg.layout.HasSecrets {
		key.Blurred = provenance.Sum(scope+"\x00secret", "")
	}
	return key
}

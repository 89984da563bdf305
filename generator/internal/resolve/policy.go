package resolve

import (
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/confine"
)

// checkPolicy rejects dangling names, and policy that can never be met.
func (r *resolver) checkPolicy() {
	var budgets []string
	for _, b := range r.reg.Budgets {
		budgets = append(budgets, b.Name)
	}
	spent := map[string]bool{}
	r.checkIDs(r.reg.Rules)
	r.checkChoices()
	r.checkRemembered()
	for _, t := range r.reg.Tools {
		r.checkIDs(slices.Concat(r.reg.Rules, t.Rules, t.Ensures))
		for _, s := range t.Spends {
			spent[s.Name] = true
			if !slices.Contains(budgets, s.Name) {
				r.Errorf(s.Pos, "unknown budget %q; %s", s.Name, diag.Suggest(s.Name, budgets))
			}
		}
		for _, v := range t.Vouches {
			if v.Name == "user" {
				r.Errorf(v.Pos, "no result can vouch for the kind user, which only the prompt gives; name another kind")
			}
		}
		for _, o := range slices.Concat(t.After, t.NotAfter) {
			r.checkOrder(t, o)
			for _, other := range o.Or {
				r.checkOrder(t, model.Order{Tool: other, Key: o.Key})
			}
		}
		if c := t.RememberedCommands(); c != nil && c.DenyOthers {
			r.Voidf(c.Pos, "remember "+t.Name, "with otherwise: deny no line asks, so approval has nothing to remember; remove one of the two, or write approval: always")
		}
		r.checkReachable(t)
		for part := range t.Args.Parts() {
			r.checkList(part.Within, "within", confine.CheckDir)
			if part.Within != nil {
				r.checkList(part.Within.Except, "except", confine.CheckPattern)
			}
			r.checkList(part.Hosts, "hosts", confine.CheckHost)
		}
	}
	for _, b := range r.reg.Budgets {
		if !spent[b.Name] && !r.budgetLayers[b.Name][0].InBase() {
			r.Errorf(b.Pos, "nothing spends budget %q, so it limits nothing; add it to a tool's spends, or remove it", b.Name)
		}
	}
}

func (r *resolver) checkIDs(rules []*model.Rule) {
	seen := map[string]*model.Rule{}
	for _, rule := range rules {
		switch first := seen[rule.ID]; {
		case first == nil:
		case first.Pos.File != rule.Pos.File:
			r.Errorf(rule.Pos, "id %q is already used at %s, and a rule of a base cannot be replaced; give this one another id", rule.ID, first.Pos)
		default:
			r.Errorf(rule.Pos, "id %q is already used on line %d; give each rule its own", rule.ID, first.Pos.Line)
		}
		seen[rule.ID] = rule
	}
}

func (r *resolver) checkOrder(t *model.Tool, o model.Order) {
	other := r.reg.Tool(o.Tool.Name)
	if other == nil {
		r.Errorf(o.Tool.Pos, "unknown tool %q; %s", o.Tool.Name, diag.Suggest(o.Tool.Name, r.reg.Names()))
		return
	}
	if o.Key.Name == "" {
		return
	}
	var classes []string
	for _, tool := range []*model.Tool{t, other} {
		args := tool.Args.Deref()
		f := args.Field(o.Key.Name)
		if f == nil {
			var names []string
			for _, f := range args.Fields {
				names = append(names, f.Name)
			}
			r.Errorf(o.Key.Pos, "key %q is not a declared argument of %s; %s", o.Key.Name, tool.Name, diag.Suggest(o.Key.Name, names))
			return
		}
		classes = append(classes, keyClass(f.Type))
	}
	if classes[0] != classes[1] && !slices.Contains(classes, "any") {
		r.Errorf(o.Key.Pos, "key %q is %s in %s and %s in %s; give both the same type", o.Key.Name, classes[0], t.Name, classes[1], other.Name)
	}
}

// keyClass says how values of a type compare as keys.
func keyClass(t *model.Type) string {
	t = t.Deref()
	if t.Kind == model.Array {
		t = t.Elem.Deref()
	}
	switch t.Kind {
	case model.String, model.Time, model.Bytes:
		return "a string"
	case model.Int, model.Uint, model.Float:
		return "a number"
	case model.Bool:
		return "a boolean"
	case model.Object, model.Map:
		return "an object"
	case model.Array:
		return "a list of lists"
	default:
		return "any"
	}
}

// checkReachable follows after from a tool, and rejects a chain that comes back
// to it or passes a tool that its not_after forbids.
func (r *resolver) checkReachable(start *model.Tool) {
	seen := map[[2]string]bool{}
	// key is the one that every step of the chain shares, or "".
	var follow func(t *model.Tool, chain []string, key string, from diag.Pos)
	follow = func(t *model.Tool, chain []string, key string, from diag.Pos) {
		for _, o := range t.After {
			next, key, from := r.reg.Tool(o.Tool.Name), key, from
			if t == start {
				key, from = o.Key.Name, o.Tool.Pos
			} else if o.Key.Name != key {
				key = ""
			}
			if next == nil || len(o.Or) > 0 || seen[[2]string{next.Name, key}] {
				continue
			}
			seen[[2]string{next.Name, key}] = true
			chain := append(slices.Clip(chain), next.Name)
			if next == start {
				if slices.Min(chain) == start.Name { // report each cycle once
					r.Errorf(from, "after forms a cycle (%s), so none of these tools can ever be called; remove one step", strings.Join(chain, " after "))
				}
				continue
			}
			for _, not := range start.NotAfter {
				if not.Tool.Name == next.Name && (not.Key.Name == "" || not.Key.Name == key) {
					r.Errorf(not.Tool.Pos, "%s can never be called: not_after forbids what its after requires (%s); remove one of the two", start.Name, strings.Join(chain, " after "))
				}
			}
			follow(next, chain, key, from)
		}
	}
	follow(start, []string{start.Name}, "", diag.Pos{})
}

func (r *resolver) checkList(list *model.List, key string, check func(string) error) {
	if list == nil {
		return
	}
	for _, value := range list.Values {
		if err := check(value); err != nil {
			r.Errorf(list.Pos, "%s: %v", key, err)
		}
	}
	params := r.reg.Params
	if params == nil {
		params = &model.Type{}
	}
	for _, ref := range list.Params {
		f := params.Field(ref.Name)
		if f == nil {
			var names []string
			for _, f := range params.Fields {
				names = append(names, f.Name)
			}
			r.Errorf(ref.Pos, "unknown param %q; %s", ref.Name, diag.Suggest(ref.Name, names))
			continue
		}
		t := f.Type
		if t.Kind == model.Array {
			t = t.Elem
		}
		if t.Kind != model.String || t.Name != "" {
			r.Errorf(ref.Pos, "%s needs param %q to be a plain string or a list of them, and not optional; change its type", key, ref.Name)
		}
	}
}

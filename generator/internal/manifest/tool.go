package manifest

import (
	"fmt"
	"go/token"
	"maps"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

func (r reader) entry(key, value *yamldoc.Node) *Entry {
	e := &Entry{Tool: model.Tool{Name: r.name(key, "a tool's name").Name, Pos: key.Pos}, Keys: map[string]diag.Pos{}}
	if value.Kind == yamldoc.Null {
		return e
	}
	for _, p := range value.Pairs {
		e.Keys[p.Key.Text] = p.Key.Pos
	}
	t := &e.Tool
	known := r.gateKeys(e, "")
	maps.Copy(known, keys{
		"description": func(n *yamldoc.Node) { t.Description = r.Text(n, "description") },
		"effect":      func(n *yamldoc.Node) { t.Effect = r.Choice(n, "effect", "read", "write", "destructive") },
		"external":    func(n *yamldoc.Node) { e.External = r.Boolean(n, "external") },
		"remote":      func(n *yamldoc.Node) { t.Remote = *r.Boolean(n, "remote") },
		"go_name":     func(n *yamldoc.Node) { t.GoName = r.goName(n) },
		"args":        func(n *yamldoc.Node) { e.Args, t.Sets = r.withoutSets(r.schemas(n, "args")) },
		"lift":        func(n *yamldoc.Node) { e.Lift = n },
		"result":      func(n *yamldoc.Node) { e.Result = n },
		"tags":        func(n *yamldoc.Node) { t.Tags = r.tags(n) },
	})
	r.Object(value, "tool "+t.Name, known)
	if t.Secrecy == "public" {
		t.Secrecy = ""
	}
	return e
}

func (r reader) approval(n *yamldoc.Node) (always bool, remember *model.Remember) {
	if n.Kind != yamldoc.Map {
		return r.Choice(n, "approval", "always") == "always", nil
	}
	r.Object(n, "approval", keys{"remember": func(n *yamldoc.Node) { remember = r.remember(n) }}, "remember")
	return true, remember
}

func (r reader) remember(n *yamldoc.Node) *model.Remember {
	if n.Kind == yamldoc.Null {
		r.Errorf(n.Pos, "remember needs a list of arguments; write [] to let one yes cover every later call")
	}
	return &model.Remember{Arguments: r.names(n, "remember")}
}

// gateKeys are the keys that a tool and a group share. Prefix starts the id of a
// rule that has none.
func (r reader) gateKeys(e *Entry, prefix string) keys {
	t := &e.Tool
	return keys{
		"mode":       func(n *yamldoc.Node) { e.Observe = r.mode(n) },
		"on_refusal": func(n *yamldoc.Node) { e.Halt = r.onRefusal(n) },
		"roles":      func(n *yamldoc.Node) { t.Roles = r.roles(n) },
		"rules":      func(n *yamldoc.Node) { t.Rules = r.rules(n, prefix+"rule") },
		"approval":   func(n *yamldoc.Node) { t.Approval, t.Remember = r.approval(n) },
		"checks":     func(n *yamldoc.Node) { t.Checks = r.checks(n) },
		"limits":     func(n *yamldoc.Node) { t.Limits = r.toolLimits(n) },
		"after":      func(n *yamldoc.Node) { t.After = r.orders(n, "after") },
		"not_after":  func(n *yamldoc.Node) { t.NotAfter = r.orders(n, "not_after") },
		"spends":     func(n *yamldoc.Node) { t.Spends = r.named(n, "spends") },
		"ensures":    func(n *yamldoc.Node) { t.Ensures = r.ensures(n, prefix) },
		"trust":      func(n *yamldoc.Node) { t.Trusted = r.Choice(n, "trust", "untrusted", "trusted") == "trusted" },
		"secrecy":    func(n *yamldoc.Node) { t.Secrecy = r.Choice(n, "secrecy", model.Levels...) },
		"egress":     func(n *yamldoc.Node) { t.Egress = r.Choice(n, "egress", model.Levels...) },
		"vouches":    func(n *yamldoc.Node) { t.Vouches = r.named(n, "vouches") },
		"redact":     func(n *yamldoc.Node) { t.Redact = r.redactions(n) },
	}
}

func (r reader) goName(n *yamldoc.Node) string {
	name := r.Text(n, "go_name")
	if n.Kind == yamldoc.String && (!token.IsIdentifier(name) || !token.IsExported(name)) {
		r.Errorf(n.Pos, "go_name %q is not an exported Go name; start it with a capital letter, and use only letters, digits and underscores", name)
		return ""
	}
	return name
}

func (r reader) roles(n *yamldoc.Node) (roles []string) {
	if n.Kind == yamldoc.List && len(n.Items) == 0 {
		r.Errorf(n.Pos, "no run has a role from an empty list; name a role, or remove the key to let every run call the tool")
	}
	for _, ref := range r.names(n, "roles") {
		roles = append(roles, ref.Name)
	}
	return roles
}

func (r reader) checks(n *yamldoc.Node) (checks []model.Check) {
	for _, ref := range r.names(n, "checks") {
		checks = append(checks, model.Check{Ref: ref})
	}
	return checks
}

func (r reader) orders(n *yamldoc.Node, what string) (orders []model.Order) {
	for _, item := range r.Items(n, what) {
		var tools []model.Ref
		var key model.Ref
		if item.Kind == yamldoc.Map {
			r.Object(item, "an entry of "+what, keys{
				"tool": func(n *yamldoc.Node) { tools = r.orderTools(n) },
				"key":  func(n *yamldoc.Node) { key = r.name(n, "key") },
			}, "tool")
		} else {
			tools = append(tools, r.name(item, "each entry of "+what))
		}
		for i, tool := range slices.DeleteFunc(tools, func(tool model.Ref) bool { return tool.Name == "" }) {
			if i > 0 && what == "after" {
				last := &orders[len(orders)-1]
				last.Or = append(last.Or, tool)
			} else { // in not_after each tool forbids by itself
				orders = append(orders, model.Order{Tool: tool, Key: key})
			}
		}
	}
	return orders
}

func (r reader) orderTools(n *yamldoc.Node) []model.Ref {
	if n.Kind != yamldoc.List {
		return []model.Ref{r.name(n, "tool")}
	}
	if len(n.Items) == 0 {
		r.Errorf(n.Pos, "tool lists nothing; name at least one tool, or remove the entry")
	}
	return r.names(n, "tool")
}

func (r reader) named(n *yamldoc.Node, what string) (list []model.Named) {
	r.Require(n, yamldoc.Map, what)
	for _, p := range n.Pairs {
		list = append(list, model.Named{Ref: r.name(p.Key, "a key of "+what), Expr: r.expr(p.Value, "each value of "+what)})
	}
	return list
}

// rules reads a list of rules. One with no id is named by prefix and place.
func (r reader) rules(n *yamldoc.Node, prefix string) (rules []*model.Rule) {
	for i, item := range r.Items(n, "rules") {
		rule := &model.Rule{ID: fmt.Sprintf("%s-%d", prefix, i+1), Pos: item.Pos, Reason: "Policy does not allow this call."}
		known := r.ruleKeys(rule)
		known["deny"] = func(n *yamldoc.Node) { rule.Expr = r.expr(n, "deny") }
		known["ask"] = func(n *yamldoc.Node) { rule.Expr, rule.Ask = r.expr(n, "ask"), true }
		known["remember"] = func(n *yamldoc.Node) {
			rule.Remember = r.remember(n)
			if item.Get("ask") == nil {
				r.Errorf(n.Pos, "no yes answers a deny, so there is nothing to remember; remove the key, or make the rule an ask")
			}
		}
		if item.Get("ask") == nil {
			r.Object(item, "a rule with no ask", known, "deny")
		} else {
			rule.Reason = "Policy asks about this call."
			r.Object(item, "a rule", known)
			if item.Get("deny") != nil {
				r.Errorf(item.Pos, "a rule has either deny or ask; split this one in two")
			}
		}
		rules = append(rules, rule)
	}
	return rules
}

func (r reader) ensures(n *yamldoc.Node, prefix string) (rules []*model.Rule) {
	for i, item := range r.Items(n, "ensures") {
		rule := &model.Rule{ID: fmt.Sprintf("%sensures-%d", prefix, i+1), Pos: item.Pos, Reason: "The result is not as policy requires."}
		known := r.ruleKeys(rule)
		known["holds"] = func(n *yamldoc.Node) { rule.Expr = r.expr(n, "holds") }
		r.Object(item, "an entry of ensures", known, "holds")
		rules = append(rules, rule)
	}
	return rules
}

func (r reader) ruleKeys(rule *model.Rule) keys {
	return keys{
		"id":         func(n *yamldoc.Node) { rule.ID, rule.Pos = r.name(n, "id").Name, n.Pos },
		"reason":     func(n *yamldoc.Node) { rule.Reason = r.Text(n, "reason") },
		"mode":       func(n *yamldoc.Node) { rule.Observe = r.mode(n) },
		"on_refusal": func(n *yamldoc.Node) { rule.Halt = r.onRefusal(n) },
	}
}

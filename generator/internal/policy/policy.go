// Package policy compiles a registry's expressions, and works out from what
// they read which tools depend on a run.
package policy

import (
	"slices"

	"github.com/guardgen/guardgen/generator/internal/celgo"
	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// A Tool is a tool with its expressions compiled. Its Rules start with those
// top-level rules that can apply to it.
type Tool struct {
	*model.Tool
	Rules, Ensures  []Rule
	Spends, Vouches []Named
	Sets            []Named
	// RuledOut are the other top-level rules.
	RuledOut []Rule

	// Stateful is set if stateful policy reads or observes the tool's calls,
	// and ReadsClock if one of its expressions reads now.
	Stateful, ReadsClock bool

	uses []celgo.Uses
}

// A Rule is a compiled rule or postcondition.
type Rule struct {
	*model.Rule
	Program *celgo.Program
}

// Named is a compiled amount or vouch.
type Named struct {
	model.Named
	Program *celgo.Program
}

// Compile compiles every expression, in the order of reg.Tools. The result is
// of use only if diags has not failed.
func Compile(reg *model.Registry, diags *diag.List) []*Tool {
	c := &compiler{reg: reg, diags: diags, names: reg.Names(), kinds: reg.Kinds(), found: map[string]bool{}}
	tools := make([]*Tool, len(reg.Tools))
	for i, t := range reg.Tools {
		tools[i] = c.tool(t)
	}
	if len(tools) == 0 {
		c.tool(&model.Tool{Name: "*", Args: &model.Type{Kind: model.Object}})
	}
	c.checkShared()
	markStateful(reg, tools)
	return tools
}

type compiler struct {
	reg   *model.Registry
	diags *diag.List
	names []string
	kinds []string

	// The arguments that top-level rules name, and that some tool has or lacks.
	found   map[string]bool
	missing []model.Ref
	enums   celgo.Enums

	declared celgo.Names
}

func (c *compiler) tool(m *model.Tool) *Tool {
	t := &Tool{Tool: m}
	before := celgo.Env{Args: m.Args, Params: c.reg.Params, Claims: c.reg.Claims, Tools: c.names, Kinds: c.kinds, Effect: m.Effect, Owner: m.GoName, Names: &c.declared}
	if !m.Pattern() {
		before.Tool = m.Name
	}
	own, after := before, before
	own.RefuseQuoted = true
	shared := own
	shared.Shared, shared.Enums, after.Result = true, &c.enums, m.Result

	for _, rule := range c.reg.Rules {
		shared.Owner = "Rule" + gospell.Exported(rule.ID)
		switch p := c.compile(t, rule.Expr, written(rule, shared), celgo.Bool); {
		case p == nil:
		case p.AlwaysFalse:
			t.RuledOut = append(t.RuledOut, Rule{rule, p})
		default:
			t.Rules = append(t.Rules, Rule{rule, p})
		}
	}
	for _, rule := range m.Rules {
		t.Rules = append(t.Rules, Rule{rule, c.compile(t, rule.Expr, c.inGroup(rule, own), celgo.Bool)})
	}
	for _, s := range m.Spends {
		t.Spends = append(t.Spends, Named{s, c.compile(t, s.Expr, before, celgo.Number)})
	}
	for _, rule := range m.Ensures {
		t.Ensures = append(t.Ensures, Rule{rule, c.compile(t, rule.Expr, c.inGroup(rule, after), celgo.Bool)})
	}
	for _, v := range m.Vouches {
		t.Vouches = append(t.Vouches, Named{v, c.compile(t, v.Expr, after, celgo.Strings)})
	}
	for _, set := range m.Sets {
		t.Sets = append(t.Sets, Named{set, c.set(t, set, before)})
	}
	return t
}

// written returns the environment of a rule for many tools. That of a base is
// written for other manifests too, so it may name what this one lacks.
func written(rule *model.Rule, env celgo.Env) celgo.Env {
	if rule.From.InBase() {
		env.InBase, env.Enums = true, new(celgo.Enums)
	}
	return env
}

// inGroup makes a group's rule a shared one, and leaves any other as it is.
func (c *compiler) inGroup(rule *model.Rule, env celgo.Env) celgo.Env {
	if rule.From.IsGroup() {
		env.Shared, env.Enums = true, &c.enums
	}
	return written(rule, env)
}

// set compiles the value of an argument, which is worked out before the call is decided.
func (c *compiler) set(t *Tool, set model.Named, env celgo.Env) *celgo.Program {
	field := t.Args.Deref().Field(set.Name)
	if field == nil { // resolve has said why
		return nil
	}
	env.Args, env.Into = nil, field.Type
	p := c.compile(t, set.Expr, env, celgo.Value)
	if p != nil && (p.Uses.Now || p.Uses.Calls || p.Uses.CountsAny || len(p.Uses.Counts) > 0) {
		c.diags.Errorf(set.Pos, "set cannot read now, run.calls or run.count, which change while a call waits; use run.claims, run.principal, run.roles or params")
	}
	return p
}

// Binds reports whether a claim fills an argument of one of the tools.
func Binds(tools []*Tool, claim string) bool {
	return slices.ContainsFunc(tools, func(t *Tool) bool {
		return slices.ContainsFunc(t.Sets, func(set Named) bool { return slices.Contains(set.Program.Uses.Claims, claim) })
	})
}

func (c *compiler) compile(t *Tool, expr model.Expr, env celgo.Env, want celgo.Want) *celgo.Program {
	if expr.Text == "" { // the manifest's reader has said why
		return nil
	}
	p := celgo.Compile(expr, env, want, c.diags)
	if p == nil {
		return nil
	}
	for _, name := range p.Uses.Found {
		c.found[name] = true
	}
	if !env.InBase {
		c.missing = append(c.missing, p.Uses.Missing...)
	}
	t.uses = append(t.uses, p.Uses)
	t.ReadsClock = t.ReadsClock || p.Uses.Now
	return p
}

// checkShared rejects an argument or an enum's value in a top-level rule that no
// tool has.
func (c *compiler) checkShared() {
	c.enums.Report(c.diags)
	c.missing = slices.DeleteFunc(c.missing, func(ref model.Ref) bool { return c.found[ref.Name] })
	if len(c.missing) == 0 {
		return
	}
	var all []string
	for _, t := range c.reg.Tools {
		for _, f := range t.Args.Deref().Fields {
			all = append(all, f.Name)
		}
	}
	for _, ref := range c.missing {
		c.diags.Errorf(ref.Pos, "no tool that this rule applies to has the argument %q; %s", ref.Name, diag.Suggest(ref.Name, all))
	}
}

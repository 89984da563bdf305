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
	before := celgo.Env{Args: m.Args, Params: c.reg.Params, Tools: c.names, Kinds: c.kinds, Effect: m.Effect, Owner: m.GoName, Names: &c.declared}
	if !m.Pattern() {
		before.Tool = m.Name
	}
	own, after := before, before
	own.RefuseQuoted = true
	shared := own
	shared.Shared, shared.Enums, after.Result = true, &c.enums, m.Result

	for _, rule := range c.reg.Rules {
		shared.Owner = "Rule" + gospell.Exported(rule.ID)
		switch p := c.compile(t, rule.Expr, shared, celgo.Bool); {
		case p == nil:
		case p.AlwaysFalse:
			t.RuledOut = append(t.RuledOut, Rule{rule, p})
		default:
			t.Rules = append(t.Rules, Rule{rule, p})
		}
	}
	for _, rule := range m.Rules {
		t.Rules = append(t.Rules, Rule{rule, c.compile(t, rule.Expr, own, celgo.Bool)})
	}
	for _, s := range m.Spends {
		t.Spends = append(t.Spends, Named{s, c.compile(t, s.Expr, before, celgo.Number)})
	}
	for _, rule := range m.Ensures {
		t.Ensures = append(t.Ensures, Rule{rule, c.compile(t, rule.Expr, after, celgo.Bool)})
	}
	for _, v := range m.Vouches {
		t.Vouches = append(t.Vouches, Named{v, c.compile(t, v.Expr, after, celgo.Strings)})
	}
	return t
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
	c.missing = append(c.missing, p.Uses.Missing...)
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

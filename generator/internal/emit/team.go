package emit

import (
	"maps"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// This file prints what bases, groups, claims and redact add to a policy.

const maskPkg = gospell.Runtime + "/mask"

func (e *emitter) claims() []jen.Code {
	if e.reg.Claims == nil {
		return nil
	}
	return each(e.reg.Claims.Fields, func(f *model.Field) jen.Code {
		var l literal
		l.text("Name", f.Name)
		l.text("Schema", schema.Accepts(f.Type.Deref()))
		l.flag("Binds", policy.Binds(e.tools, f.Name))
		return jen.Values(l...)
	})
}

func (e *emitter) setArgument(set policy.Named) jen.Code {
	var l literal
	l.text("Argument", set.Name)
	l.flag("NeedsPrincipal", set.Program.Uses.Principal)
	return lines(append(l, e.function("Value", set.Expr, set.Program)))
}

func mode(m model.Mode) *jen.Statement {
	var l literal
	l.flag("Observe", m.Observe)
	l.flag("Halt", m.Halt)
	return jen.Values(l...)
}

// modeless are the gates that give no verdict, or whose mode is the whole run's.
var modeless = []string{"set", "vouches", "trust", "secrecy", "limits.result", "limits.timeout", "run.timeout", "run.denials"}

// layers adds the gates that have no place among a tool's own, and the modes of
// those that differ from the tool's.
func (l *literal) layers(t *model.Tool) {
	l.list("MoreRoles", decl("RoleList"), each(t.MoreRoles, func(list model.RoleList) jen.Code {
		var l literal
		l.enforcement(list.Observe, list.Halt)
		l.strings("OneOf", list.OneOf)
		return jen.Values(l...)
	}))
	l.list("MoreLimits", decl("Limit"), each(t.MoreLimits, func(limit model.Limit) jen.Code {
		var l literal
		l.enforcement(limit.Observe, limit.Halt)
		l.text("Gate", limit.Gate)
		l.number("Calls", limit.Calls)
		l.duration("Window", limit.Window)
		return jen.Values(l...)
	}))
	var modes []jen.Code
	for _, gate := range slices.Sorted(maps.Keys(t.Origins)) {
		key, _, _ := strings.Cut(gate, " ")
		if own := t.Origins[gate].Mode; own != t.OriginIn(nil).Mode && !slices.Contains(modeless, key) {
			modes = append(modes, jen.Add(gospell.Text(gate)).Op(":").Add(mode(own)))
		}
	}
	if modes != nil {
		l.set("Modes", jen.Map(jen.String()).Add(decl("Enforcement")).Add(lines(modes)))
	}
}

func (l *literal) redact(redactions []model.Redaction) {
	if len(redactions) == 0 {
		return
	}
	l.set("Redact", jen.Qual(maskPkg, "Kinds").Values(each(redactions, func(r model.Redaction) jen.Code {
		kind := jen.Qual(maskPkg, gospell.Exported(r.Kind))
		if r.Text == "" {
			return kind.Call()
		}
		return kind.Call(gospell.Text(r.Text))
	})...))
}

// setsArguments reports whether the guard fills in an argument of some tool.
func (e *emitter) setsArguments() bool {
	return slices.ContainsFunc(e.reg.Tools, func(t *model.Tool) bool { return len(t.Sets) > 0 })
}

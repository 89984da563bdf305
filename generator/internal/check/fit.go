package check

import (
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/generator/internal/policyfit"
	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/survey"
	"github.com/guardgen/guardgen/generator/internal/toolargs"
	"github.com/guardgen/guardgen/runtime/spell"
)

// policyRules are the rules of the diagnostics that name one.
var policyRules = map[string]survey.Rule{
	policyfit.Mismatch: {ID: policyfit.Mismatch, Summary: "The manifest and the Go tool disagree."},
	policyfit.DeadRule: {ID: policyfit.DeadRule, Summary: "A rule can never fire, or reads an argument that its tools lack."},
	diag.VoidPolicy:    {ID: diag.VoidPolicy, Summary: "A key or entry of the manifest cannot do what it appears to."},
}

// fromManifest turns a diagnostic about the manifest of a package into a finding.
func fromManifest(d diag.Diagnostic, importPath string) survey.Finding {
	if rule, named := policyRules[d.Rule]; named {
		return survey.Finding{Rule: rule, Pos: d.Pos, Message: d.Message, Package: importPath, Subject: d.Subject}
	}
	return survey.Finding{Rule: ruleManifest, Pos: d.Pos, Message: d.Message, Warning: d.Warning}
}

// reviewFit reports policy that does not fit its tools. An exemption where a
// tool is named in Go covers the findings about its entry.
func (r *Report) reviewFit(reg *model.Registry, tools []*policy.Tool) {
	readings := r.readings(reg, tools)
	code := map[string]policyfit.Code{}
	for _, t := range reg.Tools {
		code[t.Name] = r.codeOf(t, readings[t.Name])
	}
	for _, problem := range policyfit.Review(reg, tools, code) {
		var exemptions []diag.Pos
		for _, reading := range readings[problem.Tool] {
			exemptions = append(exemptions, reading.Exemptions...)
		}
		if problem.Rule == "" || len(exemptions) == 0 {
			r.Findings = append(r.Findings, fromManifest(problem.Diagnostic, reg.ImportPath))
			continue
		}
		r.Findings = slices.DeleteFunc(r.Findings, func(f survey.Finding) bool {
			return f.Rule == survey.RuleAllow && slices.Contains(exemptions, f.Pos)
		})
	}
}

// readings returns the definitions in Go of each external entry that says
// something which they could contradict.
func (r *Report) readings(reg *model.Registry, tools []*policy.Tool) map[string][]survey.Reading {
	found := map[string][]survey.Reading{}
	for _, t := range tools {
		silent := t.Effect == "destructive" && !t.Imported && len(t.Args.Deref().Fields)+len(t.Rules)+len(t.Own()) == 0
		if t.Source != model.External || t.Remote || silent {
			continue
		}
		for _, defined := range r.Tools {
			if spell.Matches(t.Name, defined.Name) && reg.Lookup(defined.Name) == t.Tool {
				found[t.Name] = append(found[t.Name], ReadingsFor(reg.ImportPath, defined.Readings())...)
			}
		}
	}
	return found
}

// ReadingsFor returns the definitions of a tool, less those that only the
// registries of other packages guard.
func ReadingsFor(importPath string, readings []survey.Reading) []survey.Reading {
	return slices.DeleteFunc(slices.Clone(readings), func(reading survey.Reading) bool {
		return len(reading.Registries) > 0 && !slices.Contains(reading.Registries, importPath)
	})
}

// ArgsOf returns the arguments that the definitions of a tool give it, or nil if
// the code shows nothing of them.
func ArgsOf(readings []survey.Reading) *toolargs.Shape {
	return toolargs.Union(each(readings, func(reading survey.Reading) *toolargs.Shape { return reading.Args })...)
}

// codeOf sums up the definitions of an entry. The strongest annotation counts.
func (r *Report) codeOf(t *model.Tool, readings []survey.Reading) (code policyfit.Code) {
	if len(readings) == 0 {
		return code
	}
	code.Pos = readings[0].Pos
	// A pattern may also serve tools that are not in sight.
	if !t.Pattern() || len(r.Unresolved) == 0 {
		code.Args = ArgsOf(readings)
	}
	for _, reading := range readings {
		effect, because := annotated(reading.Hints)
		if policyfit.Stronger(effect, code.Effect) {
			code.Pos, code.Effect, code.Because = reading.Pos, effect, because
		}
	}
	return code
}

// annotated returns the weakest effect that hints allow, and the hint that rules
// out a weaker one. What they leave to MCP's defaults claims nothing.
func annotated(hints map[sinks.Hint]bool) (effect, because string) {
	readOnly, saysReadOnly := hints[sinks.ReadOnly]
	destructive, saysDestructive := hints[sinks.Destructive]
	switch {
	case readOnly:
	case destructive:
		return "destructive", "destructiveHint is true"
	case saysReadOnly:
		return "write", "readOnlyHint is false"
	case saysDestructive:
		return "write", "destructiveHint is false, with no readOnlyHint"
	}
	return "", ""
}

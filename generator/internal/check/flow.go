package check

import (
	"github.com/guardgen/guardgen/generator/internal/flowcheck"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/generator/internal/survey"
)

var flowRules = map[string]survey.Rule{
	flowcheck.Steered: {ID: flowcheck.Steered, Summary: "Untrusted text can steer a tool with effects, and nothing gates it."},
	flowcheck.Leak:    {ID: flowcheck.Leak, Summary: "Private data, untrusted text and an ungated way out meet."},
}

// reviewFlow reports the ungated paths of a registry.
func (r *Report) reviewFlow(reg *model.Registry, tools []*policy.Tool) {
	for _, path := range flowcheck.PathsAmong(reg, tools) {
		r.Findings = append(r.Findings, survey.Finding{
			Rule: flowRules[path.Kind], Pos: path.Tool.Pos, Message: path.Message, Warning: !reg.StrictFlow,
			Package: reg.ImportPath, Subject: path.Tool.Name,
		})
	}
}

// FailOnFlow makes failures of the warnings about ungated paths.
func (r *Report) FailOnFlow() {
	for i, f := range r.Findings {
		if _, isFlow := flowRules[f.Rule.ID]; isFlow {
			r.Findings[i].Warning = false
		}
	}
}

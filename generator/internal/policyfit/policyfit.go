// Package policyfit finds policy that does not fit its tools: entries that
// disagree with the Go code, and rules that can never fire.
package policyfit

import (
	"fmt"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/generator/internal/toolargs"
)

// The rules of check that this package reports, beside [diag.VoidPolicy].
const (
	Mismatch = "policy-mismatch"
	DeadRule = "dead-rule"
)

// Code is what Go code says of an external tool. The zero value says nothing.
type Code struct {
	Pos  diag.Pos
	Args *toolargs.Shape
	// Effect is the weakest that the tool's annotations allow, and Because the
	// annotation that rules out a weaker one.
	Effect, Because string
}

// A Problem is a warning of generate. One with a Rule is a finding of check.
type Problem struct {
	diag.Diagnostic
	// Tool names the entry that has the problem. It is empty for a top-level rule.
	Tool string
}

type review struct {
	reg      *model.Registry
	tools    []*policy.Tool
	code     map[string]Code
	problems []Problem
}

// Review returns the problems of a valid registry. Code holds what is known of
// its external tools, by the name of their entry, and may be nil.
func Review(reg *model.Registry, tools []*policy.Tool, code map[string]Code) []Problem {
	r := &review{reg: reg, tools: tools, code: code}
	for _, t := range tools {
		r.compareEntry(t.Tool)
		r.reviewOwnRules(t)
		r.reviewParamDirs(t.Tool)
	}
	r.reviewSharedRules()
	r.reviewKinds()
	return r.problems
}

// report records a problem, unless the same one stands at another place in the
// same expression.
func (r *review) report(rule, tool, subject string, pos diag.Pos, format string, args ...any) {
	if tool != "" {
		subject = tool + " " + subject
	}
	for _, earlier := range r.problems {
		if earlier.Rule == rule && earlier.Subject == subject {
			return
		}
	}
	d := diag.Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...), Warning: true, Rule: rule, Subject: subject}
	if rule != "" {
		d.Message += " (" + rule + ")"
	}
	r.problems = append(r.problems, Problem{d, tool})
}

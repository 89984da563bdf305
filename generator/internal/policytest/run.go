package policytest

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/replay"
	engine "github.com/guardgen/guardgen/internal/replay"
)

// Options adjust what Run reports.
type Options struct {
	// Strict makes a rule that no case fired an error.
	Strict bool
	// Failed, if set, prints the calls of each case that fails.
	Failed *replay.Printer
}

// Run plays the cases, and returns how many passed. Each failure is an error in
// diags, and each rule that no case fired a warning.
func Run(e *replay.Engine, cases []Case, options Options, diags *diag.List) (passed int, err error) {
	fired := map[*model.Rule]bool{}
	for _, c := range cases {
		verdicts, err := e.Decide(c.trace)
		if errors.Is(err, replay.ErrParams) {
			diags.Errorf(c.pos, "%s: %v", c.name, err)
			continue
		} else if err != nil {
			return passed, err
		}
		ok := true
		for i, got := range verdicts {
			tool := c.trace.Calls[i].Tool
			for _, rule := range rulesOf(e.Registry, e.Registry.Lookup(tool)) {
				fired[rule] = fired[rule] || slices.Contains(got.Fired, rule.ID)
			}
			// What follows the first difference would only repeat it.
			if want := c.wants[i]; ok && !want.met(got) {
				diags.Errorf(want.pos, "%s: expected %s for %s, and got %s", c.name, want, tool, replay.Describe(got))
				ok = false
			}
		}
		if ok {
			passed++
		} else if options.Failed != nil {
			if err := c.print(options.Failed, verdicts); err != nil {
				return passed, err
			}
		}
	}
	for _, rule := range rulesOf(e.Registry, e.Registry.Tools...) {
		if !fired[rule] && !rule.From.InBase() { // a base has rules that no tool here can fire
			diags.Add(diag.Diagnostic{Pos: rule.Pos, Message: "no case fired rule " + rule.ID + "; add a call that it refuses or asks about", Warning: !options.Strict})
		}
	}
	return passed, nil
}

func (c Case) print(printer *replay.Printer, verdicts []engine.Verdict) error {
	name, err := json.Marshal(c.name)
	if err != nil {
		return err
	}
	return printer.Print(replay.Line{Number: c.pos.Line, ID: name, Trace: c.trace}, verdicts)
}

func rulesOf(reg *model.Registry, tools ...*model.Tool) []*model.Rule {
	rules := slices.Clone(reg.Rules)
	for _, t := range tools {
		if t != nil {
			rules = append(append(rules, t.Rules...), t.Ensures...)
		}
	}
	return rules
}

func (want expectation) met(got engine.Verdict) bool {
	// A misspelt tool is denied too, and must not pass for the deny that was meant.
	if got.Code == "unknown_tool" && want.code != "unknown_tool" {
		return false
	}
	rule := want.rule == "" || want.rule == got.Rule || got.Verdict == "ask" && slices.Contains(got.Fired, want.rule)
	return want.verdict == string(got.Verdict) && (want.code == "" || want.code == string(got.Code)) && rule
}

func (want expectation) String() string {
	if detail := strings.Trim(want.code+": "+want.rule, ": "); detail != "" {
		return want.verdict + " (" + detail + ")"
	}
	return want.verdict
}

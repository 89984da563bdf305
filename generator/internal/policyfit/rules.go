package policyfit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/celgo"
	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/generator/internal/toolargs"
	"github.com/guardgen/guardgen/runtime/celrt"
	"github.com/guardgen/guardgen/runtime/mismatch"
	"github.com/guardgen/guardgen/runtime/spell"
)

// A use is an expression as it is compiled for one tool.
type use struct {
	tool    *policy.Tool
	program *celgo.Program
}

func (r *review) reviewOwnRules(t *policy.Tool) {
	for _, rule := range t.Own() {
		uses := []use{{t, rule.Program}}
		r.reviewReads(t.Name, rule.Rule, uses)
		r.reviewResult(t, rule)
		switch {
		case slices.Contains(t.Tool.Rules, rule.Rule) && rule.Program.NeverTrue:
			r.report(DeadRule, t.Name, rule.ID, rule.Pos, "rule %q can never fire, as no valid call of %s makes its condition true; correct the condition, or remove the rule", rule.ID, t.Name)
		case slices.Contains(t.Tool.Ensures, rule.Rule) && rule.Program.NeverFalse:
			r.report(DeadRule, t.Name, rule.ID, rule.Pos, "postcondition %q holds of every result, so it withholds none; correct the condition, or remove it", rule.ID)
		}
	}
}

func (r *review) reviewSharedRules() {
	shared := slices.Clone(r.reg.Rules)
	for _, t := range r.reg.Tools {
		for _, rule := range t.Rules {
			if rule.From.IsGroup() && !slices.Contains(shared, rule) {
				shared = append(shared, rule)
			}
		}
	}
	for _, rule := range shared {
		// A rule from another file is written for other manifests too.
		if rule.Pos.File != r.reg.Manifest || len(r.tools) == 0 {
			continue
		}
		var uses []use
		for _, t := range r.tools {
			for _, compiled := range slices.Concat(t.Rules, t.RuledOut) {
				if compiled.Rule == rule {
					uses = append(uses, use{t, compiled.Program})
				}
			}
		}
		r.reviewReads("", rule, uses)
		if !slices.ContainsFunc(uses, func(u use) bool { return !u.program.NeverTrue }) {
			r.report(DeadRule, "", rule.ID, rule.Pos, "rule %q can never fire, as no valid call of any tool makes its condition true; correct the condition, or remove the rule", rule.ID)
		}
	}
}

// A sighting gathers what the tools of an expression know of one path that it reads.
type sighting struct {
	celgo.Read
	had, unknown bool     // some tool has it, and some tool may
	siblings     []string // the names that stand beside it
	types        []string // what the code of each tool that may have it gives it
	compared     []string // the types that the expression compares it with
	equals       []string // the strings that the expression tests it for
	examined     bool     // the expression tests it in another way too
	enum         []string // the values that the code of its tools lists
	anyValue     bool     // some tool has it, with no such list
}

// reviewReads reports the arguments that an expression reads and none of its tools has.
func (r *review) reviewReads(tool string, rule *model.Rule, uses []use) {
	sightings := map[string]*sighting{}
	for _, u := range uses {
		for _, read := range u.program.Uses.Reads {
			if len(read.Path) == 0 || slices.Contains(read.Path, celrt.Each) || slices.Contains(read.Path, celrt.EachValue) {
				continue
			}
			path := strings.Join(read.Path, ".")
			if sightings[path] == nil {
				sightings[path] = &sighting{Read: read}
			}
			sightings[path].add(read, u.tool.Tool, r.code[u.tool.Name].Args)
		}
	}
	whose := "none of its tools is known to have"
	if tool != "" {
		whose = fmt.Sprintf("tool %q is not known to have", tool)
	}
	for _, path := range slices.Sorted(maps.Keys(sightings)) {
		s := sightings[path]
		name := s.Path[len(s.Path)-1]
		_, near := spell.Nearest(name, s.siblings)
		if !s.had && (!s.unknown || near && !s.Indexed) {
			fix := suggest(name, s.siblings)
			if s.unknown {
				fix += " If not, declare it under args"
			}
			r.report(DeadRule, tool, rule.ID+" "+path, s.Pos, "%q reads args.%s, which %s; %s", rule.ID, path, whose, fix)
		}
		if s.had && !s.unknown && s.comparesAmiss() {
			r.report(Mismatch, tool, rule.ID+" "+path, s.Pos, "%q compares args.%s with a %s, and the code gives that argument the type %s; compare it with a value of that type",
				rule.ID, path, s.compared[0], s.types[0])
		}
		if s.had && !s.unknown && s.missesEnum() {
			r.report(Mismatch, tool, rule.ID+" "+path, s.Pos, "%q compares args.%s with %q, which is not in the enum that the code gives that argument; %s",
				rule.ID, path, s.equals[0], diag.Suggest(s.equals[0], slices.Compact(slices.Sorted(slices.Values(s.enum)))))
		}
	}
}

// add takes in one tool: what its entry declares, and what its code shows.
func (s *sighting) add(read celgo.Read, t *model.Tool, actual *toolargs.Shape) {
	declared, last := t.Args.Deref(), len(read.Path)-1
	for _, step := range read.Path[:last] {
		outer := declared.Field(step)
		declared, actual = new(model.Type), actual.Field(step)
		if outer != nil {
			declared = outer.Type.Deref()
		}
	}
	name := read.Path[last]
	closed := declared.Kind == model.Object && declared.Extra == nil
	// A saved schema lists the arguments, though it seldom forbids others.
	listed := t.Imported && last == 0 && len(declared.Fields) > 0 && !read.Indexed && !s.Indexed
	switch field := actual.Field(name); {
	case field != nil:
		s.had = true
		s.types = append(s.types, field.Type)
		s.enum = append(s.enum, actual.EnumOf(name)...)
		s.anyValue = s.anyValue || actual.EnumOf(name) == nil
	case declared.Field(name) != nil:
		s.had = true
		s.types = append(s.types, "")
		s.anyValue = true
	case !closed && !listed && !actual.Lacks(name):
		s.unknown = true
	}
	if read.ComparedWith != "" {
		s.compared = append(s.compared, read.ComparedWith)
	}
	if read.Equals != "" {
		s.equals = append(s.equals, read.Equals)
	}
	s.examined = s.examined || read.Examined
	for _, f := range declared.Fields {
		s.siblings = append(s.siblings, f.Name)
	}
	if actual != nil {
		s.siblings = slices.AppendSeq(s.siblings, maps.Keys(actual.Fields))
	}
}

// comparesAmiss reports whether no comparison suits the type that any tool gives the value.
func (s *sighting) comparesAmiss() bool {
	for _, compared := range s.compared {
		if slices.ContainsFunc(s.types, func(actual string) bool { return !mismatch.Types(compared, actual) }) {
			return false
		}
	}
	return len(s.compared) > 0
}

// missesEnum reports whether every string that the value is tested for is
// outside its enum. One such string among others only guards a second spelling.
func (s *sighting) missesEnum() bool {
	listed := func(text string) bool { return slices.Contains(s.enum, text) }
	return len(s.equals) > 0 && !s.examined && !s.anyValue && !slices.ContainsFunc(s.equals, listed)
}

// reviewResult reports a test that takes a whole result for text. Where the
// result is untyped it may well be text, so that is only a warning.
func (r *review) reviewResult(t *policy.Tool, rule policy.Rule) {
	for _, call := range rule.Program.Uses.ResultAsText {
		finding, fix := diag.VoidPolicy, ""
		if t.Result.Deref().Kind == model.Any {
			finding, fix = "", ", or if it is always text declare result: {type: string}"
		}
		if call.Name == "size" {
			r.report(finding, t.Name, rule.ID+" size", call.Pos, "size(result) counts the keys of an object or the items of a list, and not their bytes; cap the result with limits.result%s", fix)
		} else {
			r.report(finding, t.Name, rule.ID+" text", call.Pos, "%s() fails on a result that is an object or a list, which is then withheld whatever it holds; hide text in a result with redact%s", call.Name, fix)
		}
	}
}

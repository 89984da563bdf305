package survey

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// checkInsideLibraries reports the libraries that give an agent unguarded tools,
// or run a model's calls themselves. It surveys the user's code once more,
// together with the functions of libraries that it may run, and moves what it
// finds in those to where they are used.
func (s *survey) checkInsideLibraries() {
	if !slices.ContainsFunc(s.Libraries, mayRunAgent) {
		return
	}
	uses := s.proof().LibraryUses()
	whole := newSurvey(Input{Fset: s.Fset, Packages: slices.Concat(s.Packages, s.Libraries), Imported: s.Imported})
	whole.prog, whole.outer = s.prog, s
	whole.allows = append(whole.allows, s.allows...)
	whole.followValues(func(fn *ssa.Function) bool { return s.inLibrary(fn) && uses[fn] == nil })
	whole.findSites()
	whole.sites = slices.DeleteFunc(whole.sites, func(at *site) bool { return at.Kind == sinks.Client || at.Kind == sinks.Lookup })
	whole.checkTools()
	whole.checkLoops()
	for src := range whole.sources {
		// A framework's plug-in for a model only translates the tools that it is given.
		if s.library[s.Fset.File(src.file.Package)] && !importsFramework(src.Package, func(f *sinks.Framework) bool { return f.Guard != "" }) {
			whole.checkUnknownIn(src)
		}
	}

	for _, f := range whole.result.Findings {
		inLibrary := s.library[s.Fset.File(f.At)]
		switch {
		case !whole.showsToolRun(f):
		case inLibrary:
			for _, use := range whole.usesOf(f.At, uses) {
				s.reportLibrary(f, use)
			}
		case f.Rule == RuleRegistration && !s.reported(f.Rule, f.At): // as of a library's agent that only some paths guard
			s.result.Findings = append(s.result.Findings, f)
		}
	}
}

func (s *survey) reported(rule Rule, pos token.Pos) bool {
	return slices.ContainsFunc(s.result.Findings, func(f Finding) bool { return f.Rule == rule && f.At == pos })
}

func importsFramework(pkg Package, matches func(*sinks.Framework) bool) bool {
	return slices.ContainsFunc(pkg.Types.Imports(), func(imported *types.Package) bool {
		framework, _ := sinks.Of(imported.Path())
		return framework != nil && matches(framework)
	})
}

// mayRunAgent is false for a library that deals only with MCP servers.
func mayRunAgent(pkg Package) bool {
	hasAgents := func(f *sinks.Framework) bool { return !f.HasServer() }
	return importsFramework(pkg, hasAgents) || !importsFramework(pkg, (*sinks.Framework).HasServer)
}

// showsToolRun reports whether a finding shows that a tool can run. A library
// that only makes a tool, or describes one to a model, leaves that to its caller.
func (s *survey) showsToolRun(f Finding) bool {
	if f.Rule == RuleBypass || f.Rule == RuleUnknown {
		return true
	}
	return f.Rule == RuleRegistration && !slices.ContainsFunc(s.sites, func(at *site) bool { return at.pos == f.At && at.Kind == sinks.Declare })
}

// usesOf returns the steps of the user's code that lead to a place in a library.
func (s *survey) usesOf(pos token.Pos, uses map[*ssa.Function][]ssa.Instruction) []ssa.Instruction {
	found := map[ssa.Instruction]bool{}
	src, path := s.around(pos)
	decl := path[max(len(path)-2, 0)]
	_, inFunc := decl.(*ast.FuncDecl)
	for fn, steps := range uses {
		declares := inFunc && fn.Syntax() == decl
		initializes := !inFunc && fn == s.prog.Package(src.Types).Func("init")
		if declares || initializes {
			for _, step := range steps {
				found[step] = true
			}
		}
	}
	return slices.Collect(maps.Keys(found))
}

func (s *survey) reportLibrary(f Finding, use ssa.Instruction) {
	pos, label := s.start(s.flow.Pos(use)), "package "+f.Package
	if call, ok := use.(ssa.CallInstruction); ok && call.Common().StaticCallee() != nil {
		callee := call.Common().StaticCallee()
		if callee.Synthetic == "package initializer" {
			pos = s.importIn(use.Parent().Pkg.Pkg, callee.Pkg.Pkg)
		} else if valueflow.Callee(call.Common()) != nil {
			label = calleeLabel(call)
		}
	}
	at := s.siteAt[use]
	if at != nil && !at.guarded || s.reported(f.Rule, pos) {
		return
	}
	s.report(f.Rule, pos, label, nil, "%s lets a model run tools that are not guarded, at %s; build the agent or the loop yourself "+
		"with guarded tools, or accept it with %s <reason>", label, f.Package+"/"+s.fileAndLine(f.At), allowDirective)
}

// importIn returns where one of the user's packages imports another.
func (s *survey) importIn(pkg, imported *types.Package) token.Pos {
	for src := range s.sources {
		for _, spec := range src.file.Imports {
			if src.Types == pkg && spec.Path.Value == strconv.Quote(imported.Path()) {
				return spec.Pos()
			}
		}
	}
	return s.importOf(imported.Path())
}

// isForeign reports whether a function is a library's, in the survey that takes those in.
func (s *survey) isForeign(fn *ssa.Function) bool { return s.outer != nil && s.outer.inLibrary(fn) }

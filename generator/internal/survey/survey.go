// Package survey finds the agent tools in type-checked code and decides which
// of them are guarded. It serves scan and check, which give it a whole
// program, and go vet and -toolexec, which give it one package and the [Facts]
// of its imports.
package survey

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/proof"
	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/toolargs"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// A Package is type-checked source.
type Package struct {
	Types *types.Package
	Files []*ast.File
	Info  *types.Info
}

// Input is the code to survey.
type Input struct {
	Fset     *token.FileSet
	Packages []Package
	// Libraries are the packages of other modules that deal with tools. They
	// are followed where the user's code calls them, and not judged by themselves.
	Libraries []Package
	// Imported is what is known about the packages that are not given.
	Imported []*Facts
	// Partial says that callers may exist in packages that are not given.
	// What such a caller could put right is passed on in Facts, not reported.
	Partial bool
	// Describe asks for the description and hints of each definition.
	Describe bool

	// someoneElses says that the code's faults are passed on in Facts, to be
	// reported where it is used.
	someoneElses bool
}

// Result is what a survey found, each list in a stable order.
type Result struct {
	Tools      []*Tool
	Unresolved []Unresolved
	Servers    []Server
	Uncovered  []Note
	Findings   []Finding
	Registries []*Registry
	Facts      *Facts
}

// A Tool is one name in one framework.
type Tool struct {
	Name        string
	Framework   string
	Definitions []Definition // at least one
	Guarded     bool
	Declared    bool

	read func() []Reading
}

// A Definition is one place that gives a tool its name.
type Definition struct {
	Pos         diag.Pos
	Description string
	Hints       map[sinks.Hint]bool
}

// Unresolved is a tool whose name is not known before the program runs.
type Unresolved struct {
	Pattern   string // with * for what is unknown
	Framework string
	Pos       diag.Pos
	Reason    string
}

// A Server is the place where an MCP server is constructed.
type Server struct {
	Framework *sinks.Framework
	Pos       diag.Pos
	Guarded   bool
}

// A Note is code that a model can reach and that guardgen does not cover.
type Note struct {
	Pos  diag.Pos
	What string
}

type survey struct {
	Input
	result *Result
	outer  *survey // the one that this one looks inside the libraries for

	files     map[*token.File]source
	generated map[*token.File]bool
	library   map[*token.File]bool
	visible   map[string]*types.Package // by import path
	sinks     map[types.Object]sinks.Match
	unadapted map[*types.Package]*sinks.SDK
	known     *Facts // of the imports
	allows    []*allow

	prog   *ssa.Program
	flow   *valueflow.Program
	prover *proof.Prover
	code   map[*types.Func]*ssa.Function
	sites  []*site
	siteAt map[ssa.Instruction]*site

	requests     []token.Pos // the literals that offer tools to a model's HTTP API
	spelledOut   bool        // some tool is defined in a provider's wire format
	guards       []*guardCall
	servers      []*server
	toolTypes    []*toolType
	givenCode    map[*ssa.Function]bool // see givenAsTools
	handlers     map[*ssa.Function]bool // see toolCode
	knownBodies  map[string]string
	implementing map[types.Type][]types.Type // by Handlers
	accounted    map[*site]bool              // tools that need no finding of their own
	tools        map[[2]string]*naming
	unresolved   map[Unresolved]bool
	unknownNames map[[2]any]bool // the source and pattern of each that a definition has
	arguments    *toolargs.Reader
}

func newSurvey(in Input) *survey {
	s := &survey{
		Input:        in,
		result:       &Result{Facts: newFacts()},
		files:        map[*token.File]source{},
		generated:    map[*token.File]bool{},
		library:      map[*token.File]bool{},
		visible:      map[string]*types.Package{},
		sinks:        map[types.Object]sinks.Match{},
		unadapted:    map[*types.Package]*sinks.SDK{},
		known:        mergeFacts(in.Imported),
		implementing: map[types.Type][]types.Type{},
		siteAt:       map[ssa.Instruction]*site{},
		accounted:    map[*site]bool{},
		tools:        map[[2]string]*naming{},
		unknownNames: map[[2]any]bool{},
		unresolved:   map[Unresolved]bool{},
	}
	s.readFiles()
	for _, pkg := range in.Packages {
		s.see(pkg.Types)
	}
	s.addRegistrars()
	return s
}

// Run surveys the code.
func Run(in Input) *Result {
	s := newSurvey(in)
	// Code that touches no framework and no registry costs no more than this.
	if len(s.sinks)+len(s.registries())+len(s.known.Pending)+len(s.known.NameParams)+len(s.known.Unguarded)+len(s.known.ServesOwn)+len(s.Libraries) > 0 {
		s.buildSSA()
		s.findSites()
		s.checkServers()
		s.checkTools()
		s.checkMiddleware()
		s.checkHooks()
		s.checkOwnTransports()
		s.checkLoops()
		s.checkWireLoops()
		s.checkInsideLibraries()
		s.checkNames()
		if s.Partial {
			s.exportToolFacts()
			s.exportServerFacts()
		}
	}
	for src := range s.sources {
		s.checkUnknownIn(src)
	}
	s.checkRequests()
	s.checkBodies()
	s.checkAllows()
	return s.finish()
}

// see records a package, its imports and their sinks.
func (s *survey) see(pkg *types.Package) {
	if s.visible[pkg.Path()] != nil {
		return
	}
	s.visible[pkg.Path()] = pkg
	if !s.given(pkg) { // a framework's own code is not a use of it
		maps.Copy(s.sinks, sinks.In(pkg))
		if sdk, _ := sinks.UnadaptedOf(pkg.Path()); sdk != nil && !s.hasRegistrarIn(sdk.Module) {
			s.unadapted[pkg] = sdk
		}
	}
	for _, imported := range pkg.Imports() {
		s.see(imported)
	}
}

func (s *survey) given(pkg *types.Package) bool {
	return slices.ContainsFunc(s.Packages, func(p Package) bool { return p.Types == pkg })
}

func (s *survey) buildSSA() {
	s.prog = ssa.NewProgram(s.Fset, valueflow.Mode)
	for _, pkg := range slices.Concat(s.Packages, s.Libraries) {
		s.prog.CreatePackage(pkg.Types, pkg.Files, pkg.Info, true)
	}
	for _, pkg := range s.visible {
		if s.prog.Package(pkg) == nil {
			s.prog.CreatePackage(pkg, nil, nil, true)
		}
	}
	s.prog.Build()
	s.followValues(s.inLibrary)
}

// followValues indexes the given packages, apart from the functions to skip.
func (s *survey) followValues(skip func(*ssa.Function) bool) {
	var built []*ssa.Package
	for _, pkg := range s.Packages {
		built = append(built, s.prog.Package(pkg.Types))
	}
	s.flow = valueflow.New(s.prog, built, valueflow.Config{
		Skip:    func(fn *ssa.Function) bool { return fn.Syntax() != nil && s.ignored(fn.Pos()) || skip(fn) },
		Exposed: s.isOpen,
		Sets: func(fn *types.Func) map[string]int {
			if match, ok := s.sinks[fn]; ok {
				return match.Sets
			}
			return nil
		},
	})
}

func (s *survey) finish() *Result {
	r := s.result
	r.Unresolved = slices.SortedFunc(maps.Keys(s.unresolved), func(a, b Unresolved) int {
		return cmp.Or(ComparePos(a.Pos, b.Pos), cmp.Compare(a.Pattern, b.Pattern), cmp.Compare(a.Reason, b.Reason))
	})
	// One line for each unknown is enough, however many trails lead to it.
	r.Unresolved = slices.CompactFunc(r.Unresolved, func(a, b Unresolved) bool { return a.Pos == b.Pos && a.Pattern == b.Pattern })
	slices.SortFunc(r.Uncovered, func(a, b Note) int { return ComparePos(a.Pos, b.Pos) })
	r.Uncovered = slices.Compact(r.Uncovered)
	r.Findings = SortFindings(r.Findings)
	for _, pkg := range s.Packages {
		r.Facts.Packages[pkg.Types.Path()] = true
	}
	r.Facts.Registries = r.Registries
	r.Facts.inherit(s.known)
	return r
}

// ComparePos orders positions by file, line and column.
func ComparePos(a, b diag.Pos) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Col, b.Col))
}

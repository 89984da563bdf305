package survey

import (
	"go/types"
	"maps"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/proof"
	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// Facts are what a package tells those that import it. They include the facts
// of its own imports. Functions go by types.Func.FullName.
type Facts struct {
	// Packages are those that were surveyed, as opposed to libraries.
	Packages map[string]bool
	// Followed are the libraries that were surveyed for what they do with servers.
	Followed   map[string]bool
	Registries []*Registry
	// Unguarded maps a function that hands out a server which its caller must
	// guard to the framework of that server.
	Unguarded map[string]string
	// ServesOwn does the same for a library's function that serves its own
	// server unguarded.
	ServesOwn map[string]string
	// Guards are the functions that may guard what they are given.
	Guards map[string]bool
	// Effects says which functions surely guard a server that they are given,
	// and which may serve it unguarded.
	Effects map[string]proof.Effect
	// Raw are the functions and variables that yield unguarded tools.
	Raw map[string]bool
	// Forwards are the functions and tool types that only forward to the guard.
	Forwards map[string]bool
	// NameParams lists the parameters that become the name of a tool,
	// counting a receiver.
	NameParams map[string][]NameParam
	// Pending are names that no registry in sight declares.
	Pending []PendingName
}

// A NameParam is a parameter from which a function makes a tool's name.
type NameParam struct {
	Index     int
	Pattern   string // the name, with * for the parameter
	Framework string
}

// A PendingName is a tool that a registry in an importing package may declare.
type PendingName struct {
	Name, Package string
	Place         string // file:line, without the folder
}

func newFacts() *Facts {
	return &Facts{
		Packages:   map[string]bool{},
		Followed:   map[string]bool{},
		Unguarded:  map[string]string{},
		ServesOwn:  map[string]string{},
		Effects:    map[string]proof.Effect{},
		Guards:     map[string]bool{},
		Raw:        map[string]bool{},
		Forwards:   map[string]bool{},
		NameParams: map[string][]NameParam{},
	}
}

func mergeFacts(all []*Facts) *Facts {
	merged := newFacts()
	for _, facts := range all {
		merged.inherit(facts)
		for _, pending := range facts.Pending {
			if !slices.Contains(merged.Pending, pending) {
				merged.Pending = append(merged.Pending, pending)
			}
		}
	}
	return merged
}

// inherit adds everything but the pending names, which may be settled by now.
func (f *Facts) inherit(from *Facts) {
	maps.Copy(f.Packages, from.Packages)
	maps.Copy(f.Followed, from.Followed)
	maps.Copy(f.Unguarded, from.Unguarded)
	maps.Copy(f.ServesOwn, from.ServesOwn)
	maps.Copy(f.Effects, from.Effects)
	maps.Copy(f.Guards, from.Guards)
	maps.Copy(f.Raw, from.Raw)
	maps.Copy(f.Forwards, from.Forwards)
	maps.Copy(f.NameParams, from.NameParams)
	for _, r := range from.Registries {
		if !slices.ContainsFunc(f.Registries, func(have *Registry) bool { return have.Package == r.Package }) {
			f.Registries = append(slices.Clip(f.Registries), r)
		}
	}
}

// LibraryFacts returns the facts of someone else's package: its registry, what
// it does with servers, and the same of its imports. It is nil if there are none.
func LibraryFacts(in Input) *Facts {
	pkg := in.Packages[0]
	facts := mergeFacts(in.Imported)
	facts.Pending = nil
	if own := ReadRegistry(in.Fset, pkg.Types.Path(), pkg.Files); own != nil {
		facts.Registries = append(facts.Registries, own)
	}
	if !sinks.Known(pkg.Types.Path()) && slices.ContainsFunc(pkg.Types.Imports(), func(imported *types.Package) bool {
		return sinks.DeclaresServer(imported.Path()) || facts.Followed[imported.Path()]
	}) {
		in.someoneElses = true
		found := Run(in).Facts
		facts.Followed[pkg.Types.Path()] = true
		facts.Unguarded, facts.ServesOwn, facts.Effects = found.Unguarded, found.ServesOwn, found.Effects
	}
	if len(facts.Registries)+len(facts.Followed) == 0 {
		return nil
	}
	return facts
}

// exportServerFacts tells importers what the package does with their servers.
func (s *survey) exportServerFacts() {
	for _, fn := range s.flow.Funcs() {
		if !s.isOpen(fn) {
			continue
		}
		for _, param := range fn.Params {
			if _, isFunc := param.Type().Underlying().(*types.Signature); isFunc || !s.proof().Mentions(param.Type()) {
				continue
			}
			name := valueflow.Object(fn).FullName()
			if effect := s.proof().EffectOn(fn, param); effect != proof.Reads && s.result.Facts.Effects[name] != proof.Serves {
				s.result.Facts.Effects[name] = effect
			}
		}
	}
}

// exportToolFacts tells importers which of the package's tools are guarded.
func (s *survey) exportToolFacts() {
	facts := s.result.Facts
	raw := func(set valueflow.Set) bool {
		return slices.ContainsFunc(s.leaves(set, 0), func(o *valueflow.Origin) bool {
			from := s.source(o)
			return (from != nil && from.Kind != sinks.Define || s.known.Raw[s.exporter(o)]) && !s.safe(o, false, 0) &&
				(from == nil || !s.exempt(from.pos))
		})
	}
	anyTools := len(s.toolTypes)+len(s.known.Raw) > 0 || slices.ContainsFunc(s.sites, func(at *site) bool {
		return at.Kind == sinks.Construct || at.Kind == sinks.Builtin
	})
	for _, fn := range s.flow.Funcs() {
		obj := valueflow.Object(fn)
		if obj == nil || !obj.Exported() || fn.Synthetic != "" {
			continue
		}
		if len(s.registries()) > 0 && s.forwards(fn) {
			facts.Forwards[obj.FullName()] = true
		}
		if anyTools && fn.Signature.Results().Len() > 0 && raw(s.flow.Returns(fn, 0)) {
			facts.Raw[obj.FullName()] = true
		}
	}
	pkg := s.Packages[0].Types
	for _, name := range pkg.Scope().Names() {
		if v, ok := pkg.Scope().Lookup(name).(*types.Var); ok && anyTools && v.Exported() && raw(s.flow.Of(s.prog.Package(pkg).Var(name)).Deref()) {
			facts.Raw[pkg.Path()+"."+name] = true
		}
	}
	for _, t := range s.toolTypes {
		if s.safeSource(t.site, 0) || s.exempt(t.pos) {
			facts.Forwards[t.named.String()] = true
		}
	}
}

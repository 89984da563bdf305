package survey

import (
	"maps"
	"slices"
)

// Facts are what a package tells those that import it. They include the facts
// of its own imports. Functions go by types.Func.FullName.
type Facts struct {
	// Packages are those that were surveyed, as opposed to libraries.
	Packages   map[string]bool
	Registries []*Registry
	// Unguarded maps a function that hands out a server which its caller must
	// guard to the framework of that server.
	Unguarded map[string]string
	// Guards are the functions that guard a server which they are given.
	Guards map[string]bool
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
		Unguarded:  map[string]string{},
		Guards:     map[string]bool{},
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
	maps.Copy(f.Unguarded, from.Unguarded)
	maps.Copy(f.Guards, from.Guards)
	maps.Copy(f.NameParams, from.NameParams)
	for _, r := range from.Registries {
		if !slices.ContainsFunc(f.Registries, func(have *Registry) bool { return have.Package == r.Package }) {
			f.Registries = append(slices.Clip(f.Registries), r)
		}
	}
}

// LibraryFacts returns the facts of a package that is not surveyed: its own
// registry, if it has one, and those of its imports. It is nil if there is none.
func LibraryFacts(own *Registry, imported []*Facts) *Facts {
	facts := &Facts{Registries: mergeFacts(imported).Registries}
	if own != nil {
		facts.Registries = append(facts.Registries, own)
	}
	if len(facts.Registries) == 0 {
		return nil
	}
	return facts
}

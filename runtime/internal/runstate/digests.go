package runstate

import "github.com/guardgen/guardgen/runtime/internal/provenance"

// A Key stands for a value that a run counts.
type Key struct {
	Exact provenance.Digest
	// Secret is set if the value holds a secret. Exact is then saved under seal, and
	// only Blurred in the open. That is a digest of the value without its secrets.
	Secret  bool
	Blurred provenance.Digest
}

// A Tally is a set of counts that forbid. A run never forgets one.
type Tally int

// The tallies.
const (
	Repeats Tally = iota // admitted calls, by arguments
	Bans                 // keys for not_after
)

// Grants are a set of values that allow. A run forgets the oldest.
type Grants int

// The sets of grants.
const (
	Completed Grants = iota // keys for after
	Vouched                 // values that are good as a kind
)

type digests struct {
	Repeats   provenance.Tally  `json:"repeats,omitempty"`
	Bans      provenance.Tally  `json:"admitted,omitempty"`
	Completed provenance.Grants `json:"completed,omitzero"`
	Vouched   provenance.Grants `json:"vouched,omitzero"`
}

func (d *digests) tally(t Tally) *provenance.Tally {
	if t == Repeats {
		return &d.Repeats
	}
	return &d.Bans
}

func (d *digests) grants(g Grants) *provenance.Grants {
	if g == Completed {
		return &d.Completed
	}
	return &d.Vouched
}

// Tallied returns the count of a key.
//
// The open tally counts a secret key by its blurred digest. The sealed one counts
// it by both. What only the open one has counted came from under a seal that did
// not open, and may have been this very key, so it counts too.
func (s *State) Tallied(t Tally, k Key) int {
	open, sealed := *s.open.tally(t), *s.sealed.tally(t)
	if !s.layout.HasSecrets {
		return open[k.Exact]
	}
	return open[k.Exact] + sealed[k.Exact] + max(open[k.Blurred]-sealed[k.Blurred], 0)
}

// TallyFits reports whether there is room to count all the keys.
func (s *State) TallyFits(t Tally, keys ...Key) bool {
	open, sealed := *s.open.tally(t), *s.sealed.tally(t)
	if max(len(open), len(sealed))+2*len(keys) <= provenance.MaxTally {
		return true
	}
	var toOpen, toSealed []provenance.Digest
	for _, k := range keys {
		if k.Secret {
			toOpen = append(toOpen, k.Blurred)
			toSealed = append(toSealed, k.Blurred, k.Exact)
		} else {
			toOpen = append(toOpen, k.Exact)
		}
	}
	return open.Fits(toOpen...) && sealed.Fits(toSealed...)
}

// AddTally changes the count of a key.
func (s *State) AddTally(t Tally, k Key, change int) {
	if !k.Secret {
		s.addTally(false, t, k.Exact, change)
		return
	}
	s.addTally(false, t, k.Blurred, change)
	s.addTally(true, t, k.Blurred, change)
	s.addTally(true, t, k.Exact, change)
}

func (s *State) addTally(sealed bool, t Tally, d provenance.Digest, change int) {
	counts := s.digests(sealed).tally(t)
	counts.Add(d, change)
	if s.changes != nil {
		setCount(s.changes.digests(sealed).tally(t), d, (*counts)[d])
	}
}

// setCount keeps a count of 0, which tells a reader of changes to drop the digest.
func setCount(t *provenance.Tally, d provenance.Digest, count int) {
	if *t == nil {
		*t = provenance.Tally{}
	}
	(*t)[d] = count
}

// Granted reports whether a digest is remembered.
func (s *State) Granted(g Grants, d provenance.Digest) bool {
	return s.open.grants(g).Has(d) || s.sealed.grants(g).Has(d)
}

// Grant remembers a digest. That of a secret is saved only under seal.
func (s *State) Grant(g Grants, d provenance.Digest, secret bool) {
	s.digests(secret).grants(g).Add(d)
	if s.changes != nil {
		s.changes.digests(secret).grants(g).Add(d)
	}
}

func (s *State) digests(sealed bool) *digests {
	if sealed {
		return &s.sealed
	}
	return &s.open
}

// merge takes over the counts of from, and adds its grants.
func (d *digests) merge(from *digests) {
	for _, t := range []Tally{Repeats, Bans} {
		counts := d.tally(t)
		for digest, count := range *from.tally(t) {
			counts.Add(digest, count-(*counts)[digest])
		}
	}
	for _, g := range []Grants{Completed, Vouched} {
		for digest := range from.grants(g).Older {
			d.grants(g).Add(digest)
		}
		for digest := range from.grants(g).Recent {
			d.grants(g).Add(digest)
		}
	}
}

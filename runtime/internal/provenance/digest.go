package provenance

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
)

// A Digest stands for a value of any size, and does not show it.
type Digest [16]byte

// Sum returns the digest of a value within a scope, such as a kind or a tool.
func Sum[V string | []byte](scope string, value V) Digest {
	var small [128]byte
	b := binary.AppendUvarint(small[:0], uint64(len(scope)))
	sum := sha256.Sum256(append(append(b, scope...), value...))
	return Digest(sum[:])
}

// String returns the digest in hexadecimal.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// MarshalText implements [encoding.TextMarshaler].
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return errors.New("a digest has the wrong length")
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// Grants remembers digests that allow something. It always holds the latest
// maxGrants, and forgets older ones, which can only make the guard stricter.
type Grants struct {
	Recent map[Digest]bool `json:"recent,omitempty"`
	Older  map[Digest]bool `json:"older,omitempty"`
}

// maxGrants is how many grants are sure to be remembered.
const maxGrants = 4096

// Add remembers a digest.
func (g *Grants) Add(d Digest) {
	if len(g.Recent) >= maxGrants && !g.Recent[d] {
		clear(g.Older)
		g.Recent, g.Older = g.Older, g.Recent
	}
	if g.Recent == nil {
		g.Recent = map[Digest]bool{}
	}
	g.Recent[d] = true
}

// Has reports whether a digest is remembered.
func (g *Grants) Has(d Digest) bool { return g.Recent[d] || g.Older[d] }

// A Tally counts digests that forbid something. It forgets none, so it takes
// no new ones past MaxTally.
type Tally map[Digest]int

// MaxTally is how many different digests a Tally takes.
const MaxTally = 65536

// Fits reports whether there is room for all the digests.
func (t Tally) Fits(ds ...Digest) bool {
	size := len(t)
	if size+len(ds) > MaxTally {
		for _, d := range ds {
			if t[d] == 0 {
				size++
			}
		}
	}
	return size <= MaxTally
}

// Add changes a digest's count, unless it is new and there is no room.
func (t *Tally) Add(d Digest, change int) {
	switch count := (*t)[d] + change; {
	case count <= 0:
		delete(*t, d)
	case *t == nil:
		*t = Tally{d: count}
	case t.Fits(d):
		(*t)[d] = count
	}
}

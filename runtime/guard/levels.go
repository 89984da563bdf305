package guard

import (
	"fmt"
	"slices"
)

// Effect is what a tool does to the world.
type Effect string

// The effects.
const (
	Read        Effect = "read"
	Write       Effect = "write"
	Destructive Effect = "destructive"
)

// A Level is a degree of secrecy.
type Level int

// The levels, in rising order.
const (
	Public Level = iota
	Internal
	Confidential
	Restricted
)

var levelNames = []string{"public", "internal", "confidential", "restricted"}

func (l Level) String() string { return levelNames[min(max(l, Public), Restricted)] }

// MarshalText implements [encoding.TextMarshaler].
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *Level) UnmarshalText(text []byte) (err error) {
	*l, err = parseLevel(string(text))
	return err
}

// parseLevel reads a level's name. No name is the lowest level.
func parseLevel(name string) (Level, error) {
	i := slices.Index(levelNames, name)
	if i < 0 && name != "" {
		return Restricted, fmt.Errorf("%q is not a level of secrecy", name)
	}
	return Level(max(i, 0)), nil
}

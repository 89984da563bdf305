package runstate

import (
	"fmt"
	"slices"
)

// A Level is a degree of secrecy, from 0.
type Level int

var levelNames = []string{"public", "internal", "confidential", "restricted"}

// ParseLevel reads a level's name. No name is the lowest level, and with an
// error comes the highest.
func ParseLevel(name string) (Level, error) {
	i := slices.Index(levelNames, name)
	if i < 0 && name != "" {
		return Level(len(levelNames) - 1), fmt.Errorf("%q is not a level of secrecy", name)
	}
	return Level(max(i, 0)), nil
}

func (l Level) String() string { return levelNames[min(max(int(l), 0), len(levelNames)-1)] }

// MarshalText implements [encoding.TextMarshaler].
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *Level) UnmarshalText(text []byte) (err error) {
	*l, err = ParseLevel(string(text))
	return err
}

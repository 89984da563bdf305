package guard

import "github.com/guardgen/guardgen/runtime/internal/runstate"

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

func (l Level) String() string { return runstate.Level(l).String() }

// MarshalText implements [encoding.TextMarshaler].
func (l Level) MarshalText() ([]byte, error) { return runstate.Level(l).MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *Level) UnmarshalText(text []byte) (err error) {
	return (*runstate.Level)(l).UnmarshalText(text)
}

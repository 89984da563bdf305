package clock

import "time"

const (
	// Leap is the longest step forward that is taken as time that has passed.
	Leap = 90 * 24 * time.Hour
	// Probation is how long a clock that has leapt must go uncontradicted before
	// it is believed.
	Probation = 7 * 24 * time.Hour
)

// Agreed is the time that several clocks agree on. The zero Agreed believes the
// first clock that it sees.
type Agreed struct {
	Time int64 `json:"time"`
	// Leapt is what a clock read when it was first found more than Leap ahead, or 0.
	Leapt int64 `json:"leapt,omitempty"`
}

// Believe takes one clock's reading, and returns the time to act on.
//
// That is the reading itself, unless the clock has leapt. Then time goes on from
// the agreed one at its usual pace, so nothing expires early.
func (a *Agreed) Believe(now int64) int64 {
	if a.Time != 0 && now-a.Time > int64(Leap) {
		if a.Leapt == 0 || now < a.Leapt || now-a.Leapt > int64(Leap) {
			a.Leapt = now
		}
		if since := now - a.Leapt; since < int64(Probation) {
			return a.Time + since
		}
	}
	*a = Agreed{Time: now}
	return now
}

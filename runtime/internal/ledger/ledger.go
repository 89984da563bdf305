package ledger

import (
	"encoding/binary"
	"errors"
	"time"
)

// A Ledger is what has been spent from one budget, in the form in which a
// store keeps it. The empty Ledger has spent nothing.
//
// Version 1 is the byte 1, the total, and then one entry for each spend still
// inside the window: its Unix time in nanoseconds and its amount. Numbers are
// big-endian. A budget with no window has no entries.
type Ledger []byte

const (
	version    = 1
	amountSize = 16
	headerSize = 1 + amountSize
	entrySize  = 8 + amountSize

	// A ledger keeps exactEntries spends apart. Past that, spends within one of
	// the window's slots share an entry and leave the window with the latest of
	// them, which bounds the size and errs toward refusing.
	exactEntries = 512
	slots        = 256

	// tolerance is how far the clocks of sound replicas may differ.
	tolerance = 5 * time.Minute
)

// Check reports a ledger that is damaged or was written by a later version.
func (l Ledger) Check() error {
	if len(l) != 0 && (l[0] != version || len(l) < headerSize || (len(l)-headerSize)%entrySize != 0) {
		return errors.New("a stored budget is damaged or from a newer guardgen; upgrade the runtime")
	}
	return nil
}

// Used returns the sum of the spends inside the window that ends at now.
func (l Ledger) Used(now int64, window time.Duration) Amount {
	used, _ := l.live(now, window)
	return used
}

// live returns the sum in the window and the offset of its first entry.
func (l Ledger) live(now int64, window time.Duration) (used Amount, first int) {
	if len(l) == 0 {
		return Amount{}, headerSize
	}
	used, first = l.amount(1), headerSize
	for window > 0 && first < len(l) && now-l.time(first) >= int64(window) {
		used = used.Sub(l.amount(first + 8))
		first += entrySize
	}
	return used, first
}

// Spend adds an amount in place, and drops what has left the window.
func (l Ledger) Spend(amount Amount, now int64, window time.Duration) Ledger {
	if len(l) == 0 {
		l = append(make(Ledger, 0, headerSize+entrySize), version)[:headerSize]
	}
	used, first := l.live(now, window)
	if first > headerSize {
		l = append(l[:headerSize], l[first:]...)
	}
	total := used.Add(amount)
	l.setAmount(1, total)
	amount = total.Sub(used)
	if window <= 0 || amount == (Amount{}) {
		return l
	}
	last := len(l) - entrySize
	if last >= headerSize {
		now = max(now, l.time(last)) // replicas' clocks differ; entries stay in order
	}
	slot := int64(window)/slots + 1
	if len(l) >= headerSize+exactEntries*entrySize && now-now%slot <= l.time(last) {
		amount = amount.Add(l.amount(last + 8))
	} else {
		last = len(l)
		l = append(l, make([]byte, entrySize)...)
	}
	binary.BigEndian.PutUint64(l[last:], uint64(now))
	l.setAmount(last+8, amount)
	return l
}

// Refund takes back, in place, an amount that was spent at a time.
func (l Ledger) Refund(amount Amount, at int64, window time.Duration) {
	if len(l) == 0 {
		return
	}
	if window > 0 {
		entry := headerSize
		for entry < len(l) && (l.time(entry) < at || !amount.AtMost(l.amount(entry+8))) {
			entry += entrySize
		}
		if entry == len(l) || l.time(len(l)-entrySize)-at >= int64(window) {
			return // it has left the window by itself
		}
		l.setAmount(entry+8, l.amount(entry+8).Sub(amount))
	}
	l.setAmount(1, l.amount(1).Sub(amount))
}

// Rewind moves, in place, the spends that lie in the future to now, and reports
// whether there were any. They were stamped by a clock that was ahead, and would
// otherwise stay counted until that time has come.
func (l Ledger) Rewind(now int64) bool {
	last := len(l) - entrySize
	if last < headerSize || l.time(last)-now <= int64(tolerance) {
		return false
	}
	for at := last; at >= headerSize && l.time(at) > now; at -= entrySize {
		binary.BigEndian.PutUint64(l[at:], uint64(now))
	}
	return true
}

// Expires returns the time from which the ledger says no more than an empty
// one, or the zero time if that never comes.
func (l Ledger) Expires(now int64, window time.Duration) time.Time {
	if window <= 0 {
		return time.Time{}
	}
	if len(l) > headerSize {
		now = max(now, l.time(len(l)-entrySize))
	}
	if end := now + int64(window); end > now {
		return time.Unix(0, end)
	}
	return time.Unix(0, now).Add(window)
}

func (l Ledger) time(at int) int64 { return int64(binary.BigEndian.Uint64(l[at : at+8])) }

func (l Ledger) amount(at int) Amount {
	b := l[at : at+amountSize : at+amountSize]
	return Amount{binary.BigEndian.Uint64(b[:8]), binary.BigEndian.Uint64(b[8:])}
}

func (l Ledger) setAmount(at int, a Amount) {
	b := l[at : at+amountSize : at+amountSize]
	binary.BigEndian.PutUint64(b[:8], a.hi)
	binary.BigEndian.PutUint64(b[8:], a.lo)
}

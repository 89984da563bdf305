// Package zone resolves the time zones of compiled CEL expressions. It is
// apart from celrt because it embeds the zone database, for machines that have
// none: only a program whose policy names a zone pays for that.
package zone

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	_ "time/tzdata" // a rule about business hours must work in an empty container

	"github.com/guardgen/guardgen/runtime/celrt"
)

const (
	errZone celrt.Error = "a time zone is unknown"

	// mostCached bounds the cache, since names may come from arguments.
	mostCached = 1024
)

var (
	cache  sync.Map // name to *time.Location
	cached atomic.Int64
)

// In returns t in a zone, given as a name such as Europe/Berlin or as an
// offset from UTC such as -08:00.
func In(t time.Time, name string) (time.Time, error) {
	if location, ok := cache.Load(name); ok {
		return t.In(location.(*time.Location)), nil
	}
	location, err := load(name)
	if err != nil {
		return time.Time{}, errZone
	}
	if cached.Add(1) <= mostCached {
		cache.Store(strings.Clone(name), location)
	}
	return t.In(location), nil
}

func load(name string) (*time.Location, error) {
	before, after, isOffset := strings.Cut(name, ":")
	if !isOffset {
		return time.LoadLocation(name)
	}
	hours, errHours := strconv.Atoi(before)
	minutes, errMinutes := strconv.Atoi(after)
	if errHours != nil || errMinutes != nil || hours < -23 || hours > 23 || minutes < 0 || minutes > 59 {
		return nil, errZone
	}
	if strings.HasPrefix(name, "-") {
		minutes = -minutes
	}
	return time.FixedZone("", (hours*60+minutes)*60), nil
}

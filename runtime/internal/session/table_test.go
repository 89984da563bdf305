package session

import (
	"fmt"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

const day = 24 * time.Hour

func use(table *Table[int], key int, now time.Duration) int {
	value, _ := table.Use(provenance.Sum("", fmt.Sprint(key)), int64(now), Limits{Idle: day, Remembered: 30 * day}, func() int { return key })
	return value
}

func TestNewKeysAreTakenAtEveryBound(t *testing.T) {
	defer func(live, ended int) { maxLive, maxEnded = live, ended }(maxLive, maxEnded)
	maxLive, maxEnded = 50, 500
	var table Table[int]
	const perDay = 100
	for key := 1; key < 60*perDay; key++ {
		if use(&table, key, time.Duration(key)*day/perDay) != key {
			t.Fatalf("a new key was refused on day %d", key/perDay)
		}
		if len(table.live) > maxLive || len(table.ended) > maxEnded+batch {
			t.Fatalf("the table holds %d live keys and %d ended ones", len(table.live), len(table.ended))
		}
	}
}

func TestAnEndedKeyIsRefusedForAWhile(t *testing.T) {
	var table Table[int]
	for _, step := range []struct {
		key, want int
		now       time.Duration
	}{{1, 1, 0}, {2, 2, 2 * day}, {1, 0, 3 * day}, {1, 0, 31 * day}, {1, 1, 32 * day}} {
		if got := use(&table, step.key, step.now); got != step.want {
			t.Errorf("key %d after %s: got %d, want %d", step.key, step.now, got, step.want)
		}
	}
}

// Package measure times contenders against one another within one run.
package measure

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

// A Contender does n operations, and returns how long they took.
type Contender func(n int) time.Duration

// Loop makes a Contender of one operation, which is given a rising number.
func Loop(operation func(i int)) Contender {
	done := 0
	return func(n int) time.Duration {
		start := time.Now()
		for i := range n {
			operation(done + i)
		}
		done += n
		return time.Since(start)
	}
}

// Medians returns each contender's median nanoseconds per operation. In each
// round, every contender has one turn of at least the given length, in shuffled
// order, so that a slow spell of the machine falls on all alike.
func Medians(rounds int, turn time.Duration, contenders map[string]Contender) map[string]float64 {
	names := slices.Sorted(maps.Keys(contenders))
	sizes, samples := map[string]int{}, map[string][]float64{}
	for name, run := range contenders {
		for sizes[name] = 1; min(run(sizes[name]), run(sizes[name])) < turn; {
			sizes[name] *= 2
		}
	}
	for range rounds {
		rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		for _, name := range names {
			samples[name] = append(samples[name], float64(contenders[name](sizes[name]))/float64(sizes[name]))
		}
	}
	medians := map[string]float64{}
	for name, times := range samples {
		slices.Sort(times)
		medians[name] = times[len(times)/2]
	}
	return medians
}

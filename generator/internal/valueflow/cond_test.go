package valueflow

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCondsJoinPointByPoint(t *testing.T) {
	const size = 5 // of the points, and of the choices at each
	where := func(holds func(choice) bool) (c Cond) {
		for n := range int32(size * size) {
			if x := (choice{n / size, n % size}); holds(x) {
				c = append(c, x)
			}
		}
		return c
	}
	binds := func(c Cond, point int32) bool {
		return slices.ContainsFunc(c, func(x choice) bool { return x.point == point })
	}
	r := rand.New(rand.NewPCG(1, 2))
	drawn := func(choice) bool { return r.IntN(size) == 0 }
	for range 2000 {
		c, d := where(drawn), where(drawn)
		and := where(func(x choice) bool { return slices.Contains(c, x) || !binds(c, x.point) && slices.Contains(d, x) })
		or := where(func(x choice) bool {
			return binds(c, x.point) && binds(d, x.point) && (slices.Contains(c, x) || slices.Contains(d, x))
		})
		if !slices.Equal(c.and(d), and) || !slices.Equal(c.or(d), or) {
			t.Fatalf("%v with %v: and is %v, want %v; or is %v, want %v", c, d, c.and(d), and, c.or(d), or)
		}
	}
}

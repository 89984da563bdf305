package valueflow

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A node is a growing set of origins. Each origin has the condition under
// which it gets there.
type node struct {
	id       int32
	origins  []*Origin
	when     map[*Origin]Cond
	changed  []*Origin
	widened  int
	watchers []func(*Origin, Cond)
}

// The solver propagates origins between nodes until nothing changes.
type solver struct {
	ids       int32
	nodes     map[any]*node
	edges     map[[2]*node]*Cond
	origins   map[originKey]*Origin
	frames    map[frame]*frame
	lost      *Origin
	effort    int
	recursive map[*ssa.Function]bool
	entered   map[*ssa.Function]int
	numbers   map[any]int32
	work      []func()
	guesses   []func() // run when no work is left
	deadEnds  []func() // run when no guess is left either
	texts     map[*Origin]*folding
}

func newSolver() solver {
	return solver{
		nodes:     map[any]*node{},
		edges:     map[[2]*node]*Cond{},
		origins:   map[originKey]*Origin{},
		frames:    map[frame]*frame{},
		lost:      &Origin{Value: ssa.NewConst(nil, types.NewInterfaceType(nil, nil)), lost: true},
		recursive: map[*ssa.Function]bool{},
		entered:   map[*ssa.Function]int{},
		numbers:   map[any]int32{},
		texts:     map[*Origin]*folding{},
	}
}

func (s *solver) nextID() int32 {
	s.ids++
	return s.ids
}

// number gives a stable identity to anything that a Cond mentions.
func (s *solver) number(key any) int32 {
	if s.numbers[key] == 0 {
		s.numbers[key] = s.nextID()
	}
	return s.numbers[key]
}

// node returns the node with the key, scheduling define if it is new.
func (s *solver) node(key any, define func(*node)) *node {
	n := s.nodes[key]
	if n == nil {
		n = &node{id: s.nextID()}
		s.nodes[key] = n
		s.work = append(s.work, func() { define(n) })
	}
	return n
}

func (s *solver) add(n *node, o *Origin, when Cond) {
	s.effort++
	if s.effort > coarseEffort {
		when = nil
	}
	old, ok := n.when[o]
	if !ok && s.effort > lastEffort && len(n.origins) > fewOrigins {
		o = s.lost
		old, ok = n.when[o]
	}
	if ok {
		when = old.or(when)
		if slices.Equal(when, old) {
			return
		}
		// Recursive code can widen for a long time, to no use.
		n.widened++
		if n.widened > maxWidenings*len(n.origins) || len(when) > maxChoices {
			when = nil
		}
	} else {
		if n.when == nil {
			n.when = map[*Origin]Cond{}
		}
		n.origins = append(n.origins, o)
	}
	n.when[o] = when
	if len(n.changed) == 0 {
		s.work = append(s.work, func() { n.notify() })
	}
	n.changed = append(n.changed, o)
}

func (n *node) notify() {
	changed := n.changed
	n.changed = nil
	slices.SortFunc(changed, func(a, b *Origin) int { return cmp.Compare(a.id, b.id) })
	for _, o := range slices.Compact(changed) {
		for _, watcher := range n.watchers {
			watcher(o, n.when[o])
		}
	}
}

// watch calls f for each origin of n, now or later, and again whenever its
// condition widens.
func (n *node) watch(f func(*Origin, Cond)) {
	n.watchers = append(n.watchers, f)
	for _, o := range n.origins {
		f(o, n.when[o])
	}
}

// choose is watch for a reader that goes on to look inside the origin: its
// condition records which of the origins of n it took.
func (n *node) choose(f func(*Origin, Cond)) {
	n.watch(func(o *Origin, when Cond) { f(o, Cond{{n.id, o.id}}.and(when)) })
}

// flow makes every origin of from an origin of to.
func (s *solver) flow(from, to *node, when Cond) {
	edge := [2]*node{from, to}
	if old := s.edges[edge]; old != nil {
		if wider := old.or(when); !slices.Equal(wider, *old) {
			*old = wider
			for _, o := range from.origins {
				s.add(to, o, wider.and(from.when[o]))
			}
		}
		return
	}
	s.edges[edge] = &when
	from.watch(func(o *Origin, inner Cond) { s.add(to, o, when.and(inner)) })
}

func (s *solver) solve() {
	for {
		var batch []func()
		switch {
		case len(s.work) > 0:
			batch, s.work = s.work, nil
		case len(s.guesses) > 0:
			batch, s.guesses = s.guesses, nil
		case len(s.deadEnds) > 0:
			batch, s.deadEnds = s.deadEnds, nil
		default:
			return
		}
		for _, f := range batch {
			f()
		}
	}
}

// A Cond lists the choices on the way to an origin: which caller, which row of
// a table, which branch. It keeps the parts of one row together, so that
// verb+"_"+noun yields the names in a table and not every combination.
//
// It is sorted. Several entries for one point mean any of them; a point with
// no entry is free.
type Cond []choice

type choice struct{ point, taken int32 }

// merge walks two conditions point by point. Either run may be empty.
func merge(a, b Cond, visit func(a, b Cond)) {
	for len(a)+len(b) > 0 {
		var point int32
		if len(b) == 0 || len(a) > 0 && a[0].point < b[0].point {
			point = a[0].point
		} else {
			point = b[0].point
		}
		i, j := a.run(point), b.run(point)
		visit(a[:i], b[:j])
		a, b = a[i:], b[j:]
	}
}

func (c Cond) run(point int32) int {
	n := 0
	for n < len(c) && c[n].point == point {
		n++
	}
	return n
}

// and joins two stretches of one trail. Where a loop passes a point twice, the
// choice in c, which is nearer to the question, stands.
func (c Cond) and(d Cond) Cond {
	if len(c) == 0 {
		return d
	}
	if len(d) == 0 {
		return c
	}
	out := make(Cond, 0, len(c)+len(d))
	for _, x := range c {
		for ; len(d) > 0 && d[0].point <= x.point; d = d[1:] {
			if d[0].point < x.point {
				out = append(out, d[0])
			}
		}
		out = append(out, x)
	}
	return append(out, d...)
}

// or returns a condition that holds whenever c or d does.
func (c Cond) or(d Cond) Cond {
	if len(c) == 0 || slices.Equal(c, d) {
		return c
	}
	var buffer [512]choice // most results are far shorter than both sides together
	out := buffer[:0]
	for len(c) > 0 && len(d) > 0 {
		switch point := c[0].point; {
		case point < d[0].point:
			c = c[1:]
		case point > d[0].point:
			d = d[1:]
		default:
			a, b := c[:c.run(point)], d[:d.run(point)]
			out = appendUnion(out, a, b)
			c, d = c[len(a):], d[len(b):]
		}
	}
	return append(Cond(nil), out...)
}

// appendUnion appends the choices of two runs for one point, in order and once each.
func appendUnion(out, a, b Cond) Cond {
	for _, x := range a {
		for ; len(b) > 0 && b[0].taken <= x.taken; b = b[1:] {
			if b[0] != x {
				out = append(out, b[0])
			}
		}
		out = append(out, x)
	}
	return append(out, b...)
}

// narrow returns the condition under which two agreeing trails are both taken.
func (c Cond) narrow(d Cond) Cond {
	var out Cond
	merge(c, d, func(a, b Cond) {
		if len(a) == 0 {
			a = b
		}
		for _, x := range a {
			if len(b) == 0 || slices.Contains(b, x) {
				out = append(out, x)
			}
		}
	})
	return out
}

// Agrees reports whether both conditions can hold at once.
func (c Cond) Agrees(d Cond) bool {
	agrees := true
	merge(c, d, func(a, b Cond) {
		if len(a) > 0 && len(b) > 0 && !slices.ContainsFunc(a, func(x choice) bool { return slices.Contains(b, x) }) {
			agrees = false
		}
	})
	return agrees
}

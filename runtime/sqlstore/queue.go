package sqlstore

import (
	"slices"
	"sync"
)

// A queue sorts updates into groups, each of which is one transaction. No two
// groups claim the same thing at once. So however many updates wait for a key,
// they take one connection, and they are saved together when their turn comes.
type queue struct {
	run func(*group) // on a goroutine of its own

	mu      sync.Mutex
	waiting []*update // in the order in which they came
	owners  map[string]*group
}

// A group is the updates of one transaction.
type group struct {
	updates []*update
}

const mostInGroup = 64

func (q *queue) add(u *update) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, u)
	q.place(nil)
}

// gather adds to a group the updates that have come to wait for it alone.
func (q *queue) gather(g *group) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.place(g)
}

// finish frees what a group has claimed.
func (q *queue) finish(g *group) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, u := range g.updates {
		for _, claim := range u.claims {
			delete(q.owners, claim)
		}
	}
	q.place(nil)
}

// place starts a group for each update that has nothing to wait for, and lets
// others join the open group, if there is one. No update overtakes an earlier one
// with which it shares a claim.
func (q *queue) place(open *group) {
	wanted := map[string]bool{}
	q.waiting = slices.DeleteFunc(q.waiting, func(u *update) bool {
		if u.abandoned() {
			return true
		}
		owner, placeable := q.soleOwner(u, wanted)
		switch {
		case placeable && owner == nil:
			g := new(group)
			q.join(g, u)
			go q.run(g)
		case placeable && owner == open && open.admits(u):
			q.join(open, u)
		default:
			for _, claim := range u.claims {
				wanted[claim] = true
			}
			return false
		}
		return true
	})
}

// soleOwner returns the group that holds some of what u claims, or nil if none
// does. It fails if several do, or if an earlier update wants some of it.
func (q *queue) soleOwner(u *update, wanted map[string]bool) (owner *group, ok bool) {
	for _, claim := range u.claims {
		g := q.owners[claim]
		if wanted[claim] || g != nil && owner != nil && g != owner {
			return nil, false
		}
		if g != nil {
			owner = g
		}
	}
	return owner, true
}

func (q *queue) join(g *group, u *update) {
	if q.owners == nil {
		q.owners = map[string]*group{}
	}
	for _, claim := range u.claims {
		q.owners[claim] = g
	}
	g.updates = append(g.updates, u)
}

func (g *group) admits(u *update) bool {
	return len(g.updates) < mostInGroup && !u.solitary && !g.updates[0].solitary
}

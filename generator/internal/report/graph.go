package report

import (
	"fmt"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/flowcheck"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// An Edge joins an earlier call to a later one, through a hub that says how
// they are related. Either end is empty if the edge only starts or ends there.
type Edge struct {
	From, Hub, To string
	Class         string // "order", "forbids", "vouches" or "ungated"
}

func edges(reg *model.Registry, paths []flowcheck.Path) (all []Edge) {
	seen := map[Edge]bool{}
	add := func(e Edge) {
		if !seen[e] {
			seen[e], all = true, append(all, e)
		}
	}
	for _, kind := range []string{flowcheck.Steered, flowcheck.Leak} { // first, so that they are drawn on top
		hub := map[string]string{flowcheck.Steered: "ungated: untrusted text", flowcheck.Leak: "ungated: private data"}[kind]
		var sources, targets []string
		for _, path := range paths {
			if path.Kind == kind {
				targets = append(targets, path.Tool.Name)
				for _, source := range path.Sources {
					sources = append(sources, source.Name)
				}
			}
		}
		for _, name := range abridged(targets, "%d more, listed as ungated") {
			add(Edge{"", hub, name, "ungated"})
		}
		for _, name := range abridged(sources, "%d more sources") {
			add(Edge{name, hub, "", "ungated"})
		}
	}
	for _, t := range reg.Tools {
		for _, o := range t.After {
			for _, name := range o.Tools() {
				add(Edge{name, keyed("after "+o.Name(), o), t.Name, "order"})
			}
		}
		for _, o := range t.NotAfter {
			add(Edge{o.Tool.Name, keyed("not after "+o.Tool.Name, o), t.Name, "forbids"})
		}
		for _, v := range t.Vouches {
			add(Edge{t.Name, "origin: " + v.Name, "", "vouches"})
		}
		for _, m := range t.Args.Places("") {
			for _, kind := range m.Kinds() {
				add(Edge{"", "origin: " + kind, t.Name, "vouches"})
			}
		}
	}
	return all
}

// abridged returns a few of the names, and a count of the rest. Most tools of a
// large registry are untrusted, and a line from each would bury all the others.
func abridged(names []string, rest string) []string {
	const most = 8
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > most {
		return append(names[:most-1], fmt.Sprintf(rest, len(names)-most+1))
	}
	return names
}

// A drawing has three columns of boxes: earlier calls, hubs and later calls.
type drawing struct {
	Height int
	Boxes  []box
	Lines  []line
}

type box struct {
	X, Y         int
	Label, Title string
	Class        string
}

type line struct{ Path, Class string }

const (
	boxWidth, columnStep = 250, 355
	rowStep, topMargin   = 32, 34
	longestLabel         = 32
)

// draw lays the graph out hub by hub. Each has its own box for a tool, so that no
// lines cross.
func (r *Report) draw() drawing {
	var d drawing
	var free [3]int // the next row of each column
	var rows [3]map[string]int
	place := func(column int, name, class string) int {
		row, placed := rows[column][name]
		if !placed {
			row = free[column]
			rows[column][name], free[column] = row, row+1
			label := []rune(name)
			if len(label) > longestLabel {
				label = append(label[:longestLabel-1], '…')
			}
			d.Boxes = append(d.Boxes, box{column * columnStep, topMargin + row*rowStep, string(label), name, class})
		}
		return topMargin + row*rowStep + 12
	}
	var hubs []string
	for _, e := range r.Edges {
		if !slices.Contains(hubs, e.Hub) {
			hubs = append(hubs, e.Hub)
		}
	}
	for _, hub := range hubs {
		top := max(free[0], free[1], free[2])
		free, rows = [3]int{top, top, top}, [3]map[string]int{{}, {}, {}}
		for _, e := range r.Edges {
			if e.Hub != hub {
				continue
			}
			join := func(column, from, to int) {
				x, half := column*columnStep+boxWidth, (columnStep-boxWidth)/2
				d.Lines = append(d.Lines, line{fmt.Sprintf("M%d %dc%d 0 %[3]d %d %d %[4]d", x, from, half, to-from, 2*half), e.Class})
			}
			middle := place(1, hub, e.Class)
			if e.From != "" {
				join(0, place(0, e.From, "tool"), middle)
			}
			if e.To != "" {
				join(1, middle, place(2, e.To, "tool"))
			}
		}
	}
	d.Height = topMargin + rowStep*max(free[0], free[1], free[2])
	return d
}

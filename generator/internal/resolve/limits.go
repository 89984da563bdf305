package resolve

import (
	"cmp"
	"slices"
	"time"

	"github.com/guardgen/guardgen/generator/internal/manifest"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// stated holds the limits of one kind that a tool's layers state.
type stated []model.Limit

func (s *stated) add(origin model.Origin, calls int, window time.Duration) {
	if calls > 0 || window > 0 {
		*s = append(*s, model.Limit{Origin: origin, Calls: calls, Window: window})
	}
}

// addLimits gives the tool the lowest limit of each kind, and beside it those
// that the lowest does not imply.
func (g gatherer) addLimits(groups []*manifest.Group) {
	t := g.tool
	var calls, rates, concurrent, result, timeout stated
	add := func(l *model.Layer, limits model.ToolLimits) {
		origin := t.OriginIn(l)
		calls.add(origin, limits.Calls, 0)
		rates.add(origin, limits.Rate, limits.RateWindow)
		concurrent.add(origin, limits.Concurrent, 0)
		result.add(origin, limits.Result, 0)
		timeout.add(origin, 0, limits.Timeout)
	}
	for _, group := range groups {
		add(group.Layer, group.Tool.Limits)
	}
	add(nil, g.own.Limits)
	rate := g.each("limits.rate", rates)
	t.Limits = model.ToolLimits{
		Calls: g.each("limits.calls", calls).Calls, Rate: rate.Calls, RateWindow: rate.Window,
		Concurrent: g.lowest("limits.concurrent", concurrent).Calls,
		Result:     g.lowest("limits.result", result).Calls,
		Timeout:    g.lowest("limits.timeout", timeout).Window,
	}

	var ofRun, repeats, denials, life stated
	for _, p := range g.policies {
		origin := t.OriginIn(p.Layer)
		ofRun.add(origin, p.Limits.Calls, 0)
		repeats.add(origin, p.Limits.Repeats, 0)
		denials.add(origin, p.Limits.Denials, 0)
		life.add(origin, 0, p.Limits.Timeout)
	}
	g.each("run.calls", ofRun)
	g.lowest("run.repeats", repeats)
	g.lowest("run.denials", denials)
	g.lowest("run.timeout", life)
}

// each keeps every limit that no other implies, in its own mode. It returns the
// lowest, and the rest go to MoreLimits.
func (g gatherer) each(gate string, limits stated) (lowest model.Limit) {
	slices.SortStableFunc(limits, func(a, b model.Limit) int {
		return cmp.Or(cmp.Compare(a.Calls, b.Calls), cmp.Compare(b.Window, a.Window), cmp.Compare(b.Strictness(), a.Strictness()))
	})
	for i, limit := range limits {
		implies := func(lower model.Limit) bool {
			return lower.Window >= limit.Window && lower.Strictness() >= limit.Strictness()
		}
		limit.Gate = gate
		if i == 0 {
			lowest = limit
			g.place(gate, limit.Origin)
		} else if !slices.ContainsFunc(limits[:i], implies) {
			g.tool.MoreLimits = append(g.tool.MoreLimits, limit)
		}
	}
	return lowest
}

// lowest is each for a kind of which a tool has only one. That takes the
// strictest mode of them all.
func (g gatherer) lowest(gate string, limits stated) (lowest model.Limit) {
	if len(limits) == 0 {
		return lowest
	}
	lowest = slices.MinFunc(limits, func(a, b model.Limit) int {
		return cmp.Or(cmp.Compare(a.Calls, b.Calls), cmp.Compare(a.Window, b.Window))
	})
	lowest.Mode = slices.MaxFunc(limits, func(a, b model.Limit) int { return cmp.Compare(a.Strictness(), b.Strictness()) }).Mode
	g.place(gate, lowest.Origin)
	return lowest
}

func (g gatherer) place(gate string, origin model.Origin) {
	if origin != g.tool.OriginIn(nil) {
		g.tool.Origins[gate] = origin
	}
}

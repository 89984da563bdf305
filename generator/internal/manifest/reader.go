package manifest

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// A reader takes the values that only a manifest has out of nodes.
type reader struct{ yamldoc.Reader }

type keys = yamldoc.Keys

// name reads text that names something, so it is on one line and not empty.
func (r reader) name(n *yamldoc.Node, what string) model.Ref {
	text := r.Text(n, what)
	if n.Kind == yamldoc.String && (text == "" || strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) })) {
		r.Errorf(n.Pos, "%s is empty or holds a character that does not print; write it as plain text", what)
	}
	return model.Ref{Name: text, Pos: n.Pos}
}

func (r reader) names(n *yamldoc.Node, what string) (refs []model.Ref) {
	seen := map[string]bool{}
	for _, item := range r.Items(n, what) {
		ref := r.name(item, "each entry of "+what)
		if seen[ref.Name] {
			r.Errorf(item.Pos, "%s lists %q twice; remove one", what, ref.Name)
		} else if ref.Name != "" {
			refs, seen[ref.Name] = append(refs, ref), true
		}
	}
	return refs
}

var funcName = regexp.MustCompile(`^[^\s"]+\.[\pL_][\pL\pN_]*$`)

func (r reader) funcName(n *yamldoc.Node) model.Ref {
	ref := r.name(n, "func")
	if ref.Name != "" && !funcName.MatchString(ref.Name) {
		r.Errorf(n.Pos, "%q names no function; write importpath.Name or importpath.Type.Method", ref.Name)
	}
	return ref
}

func (r reader) mode(n *yamldoc.Node) (observe *bool) {
	return new(r.Choice(n, "mode", "enforce", "observe") == "observe")
}

func (r reader) onRefusal(n *yamldoc.Node) (halt *bool) {
	return new(r.Choice(n, "on_refusal", "continue", "halt") == "halt")
}

func (r reader) integer(n *yamldoc.Node, what string, least int) int {
	i, err := strconv.ParseInt(n.Text, 10, 32)
	if n.Kind != yamldoc.Number || err != nil || int(i) < least {
		r.Errorf(n.Pos, "%s cannot be %s; write a whole number from %d to %d", what, n.JSON(), least, math.MaxInt32)
		return least
	}
	return int(i)
}

func (r reader) duration(n *yamldoc.Node, what string) time.Duration {
	d, ok := parseDuration(n.Text)
	if !ok {
		r.Errorf(n.Pos, "%s cannot be %s; write a positive time with its unit, such as 500ms, 30s, 5m, 24h or 7d, of at most 100 years", what, n.JSON())
	}
	return d
}

// parseDuration reads Go's durations, and whole days.
func parseDuration(text string) (time.Duration, bool) {
	const day, longest = 24 * time.Hour, 100 * 365 * 24 * time.Hour
	d, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		d = time.Duration(n) * day
	}
	return d, err == nil && d > 0 && d <= longest
}

const maxExpr = 100_000

// expr reads CEL. YAML takes an expression such as 1 or true for a scalar of
// its own, whose text serves all the same.
func (r reader) expr(n *yamldoc.Node, what string) model.Expr {
	if n.Kind == yamldoc.Null || n.Kind == yamldoc.List || n.Kind == yamldoc.Map || strings.TrimSpace(n.Text) == "" {
		r.Errorf(n.Pos, "%s must be a CEL expression; write one, in quotes", what)
		return model.Expr{}
	}
	if len(n.Text) > maxExpr {
		r.Errorf(n.Pos, "%s is over %d bytes; split it, or move its lists to params", what, maxExpr)
		return model.Expr{}
	}
	return model.Expr{Text: n.Text, Locate: n.Locator()}
}

package manifest

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// A reader takes values of each shape out of nodes. After an error it returns
// a harmless value, so that reading goes on.
type reader struct{ *diag.List }

// keys says how to read each key of an object.
type keys map[string]func(*yamldoc.Node)

func (r reader) object(n *yamldoc.Node, what string, known keys, required ...string) {
	if !r.is(n, yamldoc.Map, what) {
		return
	}
	names := slices.Sorted(maps.Keys(known))
	var hints string
	for _, p := range n.Pairs {
		if read := known[p.Key.Text]; read != nil {
			read(p.Value)
			continue
		}
		hint := diag.Suggest(p.Key.Text, names)
		r.Errorf(p.Key.Pos, "unknown key %q in %s; %s", p.Key.Text, what, hint)
		hints += hint
	}
	for _, key := range required {
		if n.Get(key) == nil && !strings.Contains(hints, strconv.Quote(key)) { // not just misspelt
			r.Errorf(n.Pos, "%s lacks the key %q; add it", what, key)
		}
	}
}

func (r reader) is(n *yamldoc.Node, kind yamldoc.Kind, what string) bool {
	if n.Kind != kind {
		r.Errorf(n.Pos, "%s must be %s, and this is %s", what, kind, n.Kind)
	}
	return n.Kind == kind
}

// pairs reads a map whose keys are the user's own. It may be left empty.
func (r reader) pairs(n *yamldoc.Node, what string) []yamldoc.Pair {
	if n.Kind != yamldoc.Null {
		r.is(n, yamldoc.Map, what)
	}
	return n.Pairs
}

func (r reader) items(n *yamldoc.Node, what string) []*yamldoc.Node {
	if n.Kind == yamldoc.String {
		r.Errorf(n.Pos, "%s must be a list; write [%s]", what, n.Text)
	} else {
		r.is(n, yamldoc.List, what)
	}
	return n.Items
}

func (r reader) text(n *yamldoc.Node, what string) string {
	if !r.is(n, yamldoc.String, what) {
		return ""
	}
	return n.Text
}

// name reads text that names something, so it is on one line and not empty.
func (r reader) name(n *yamldoc.Node, what string) model.Ref {
	text := r.text(n, what)
	if n.Kind == yamldoc.String && (text == "" || strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) })) {
		r.Errorf(n.Pos, "%s is empty or holds a character that does not print; write it as plain text", what)
	}
	return model.Ref{Name: text, Pos: n.Pos}
}

func (r reader) names(n *yamldoc.Node, what string) (refs []model.Ref) {
	for _, item := range r.items(n, what) {
		ref := r.name(item, "each entry of "+what)
		if slices.ContainsFunc(refs, func(earlier model.Ref) bool { return earlier.Name == ref.Name }) {
			r.Errorf(item.Pos, "%s lists %q twice; remove one", what, ref.Name)
		} else if ref.Name != "" {
			refs = append(refs, ref)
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

// choice returns one of the words, and the first after an error.
func (r reader) choice(n *yamldoc.Node, what string, words ...string) string {
	if n.Kind == yamldoc.String && slices.Contains(words, n.Text) {
		return n.Text
	}
	r.Errorf(n.Pos, "%s cannot be %s; %s", what, n.JSON(), diag.Suggest(n.Text, words))
	return words[0]
}

func (r reader) boolean(n *yamldoc.Node, what string) *bool {
	return new(r.is(n, yamldoc.Bool, what) && n.Text == "true")
}

func (r reader) mode(n *yamldoc.Node) (observe *bool) {
	return new(r.choice(n, "mode", "enforce", "observe") == "observe")
}

func (r reader) onRefusal(n *yamldoc.Node) (halt *bool) {
	return new(r.choice(n, "on_refusal", "continue", "halt") == "halt")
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

// expr reads CEL. YAML takes an expression such as 1 or true for a scalar of
// its own, whose text serves all the same.
func (r reader) expr(n *yamldoc.Node, what string) model.Expr {
	if n.Kind == yamldoc.Null || n.Kind == yamldoc.List || n.Kind == yamldoc.Map || strings.TrimSpace(n.Text) == "" {
		r.Errorf(n.Pos, "%s must be a CEL expression; write one, in quotes", what)
		return model.Expr{}
	}
	return model.Expr{Text: n.Text, Locate: n.Locate}
}

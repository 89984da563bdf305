package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/runtime/guard"
)

// A Row is a gate, with what it does to a call that it stops. That is empty for one
// that stops no call.
type Row struct {
	Gate
	Outcome string
}

func rows(reg *model.Registry, t *policy.Tool) (list []Row) {
	for _, g := range WithDecoding(Gates(reg, t), boundGates(t.Tool)...) {
		list = append(list, Row{g, outcome(g, t)})
	}
	return list
}

// An act is what a gate does when it is enforced, and when it is only observed.
type act struct{ enforced, observed string }

var (
	denies       = act{"denies", "would deny; the call goes on"}
	asks         = act{"asks", "would ask; nobody is asked"}
	asksOrDenies = act{"asks or denies", "would ask or deny; nobody is asked"}
	withholds    = act{"withholds the result", "would withhold the result"}
)

func (a act) in(observed bool) string {
	if observed {
		return a.observed
	}
	return a.enforced
}

func outcome(g Gate, t *policy.Tool) string {
	isNamed := func(r policy.Rule) bool { return r.ID == g.Sign.Rule && strings.HasPrefix(g.Text, r.ID+": ") }
	observed := func(r policy.Rule) bool { return *cmp.Or(r.Observe, &t.Observe) }
	if i := slices.IndexFunc(t.Rules, isNamed); i >= 0 && g.Stage == "rules" {
		if t.Rules[i].Ask {
			return asks.in(observed(t.Rules[i]))
		}
		return denies.in(observed(t.Rules[i]))
	}
	if i := slices.IndexFunc(t.Ensures, isNamed); i >= 0 && g.Stage == "ensures" {
		return withholds.in(observed(t.Ensures[i]))
	}
	switch {
	case g.Sign.Code == guard.CodeRunEnded, g.Sign.Rule == "set":
		return denies.enforced // in observe mode too
	case g.Sign.Rule == "commands":
		return asksOrDenies.in(g.observed)
	case g.Sign.Code == guard.CodeFlow, g.Sign.Rule == "approval":
		return asks.in(g.observed)
	case g.Stage == "body":
		return "cancels the call"
	case g.Stage == "result":
		return "" // its text says what it does
	case g.Sign.Code != "", g.Stage == "rules":
		return denies.in(g.observed)
	}
	return ""
}

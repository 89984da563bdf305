package manifest

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

func (r reader) runLimits(n *yamldoc.Node) (l model.RunLimits) {
	r.Object(n, "the run's limits", keys{
		"calls":   func(n *yamldoc.Node) { l.Calls = r.integer(n, "calls", 1) },
		"repeats": func(n *yamldoc.Node) { l.Repeats = r.integer(n, "repeats", 1) },
		"denials": func(n *yamldoc.Node) { l.Denials = r.integer(n, "denials", 1) },
		"timeout": func(n *yamldoc.Node) { l.Timeout = r.duration(n, "timeout") },
	})
	return l
}

func (r reader) toolLimits(n *yamldoc.Node) (l model.ToolLimits) {
	r.Object(n, "a tool's limits", keys{
		"calls":      func(n *yamldoc.Node) { l.Calls = r.integer(n, "calls", 1) },
		"concurrent": func(n *yamldoc.Node) { l.Concurrent = r.integer(n, "concurrent", 1) },
		"timeout":    func(n *yamldoc.Node) { l.Timeout = r.duration(n, "timeout") },
		"rate":       func(n *yamldoc.Node) { l.Rate, l.RateWindow = r.rate(n) },
		"result":     func(n *yamldoc.Node) { l.Result = r.size(n) },
	})
	return l
}

var (
	sizeText  = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([a-z]*)$`)
	sizeUnits = map[string]float64{"": 1, "b": 1, "kb": 1e3, "kib": 1 << 10, "mb": 1e6, "mib": 1 << 20, "gb": 1e9, "gib": 1 << 30}
)

// size reads a number of bytes.
func (r reader) size(n *yamldoc.Node) int {
	const least, most = 32, 1 << 30 // the least leaves room to say that a result was cut
	var size float64
	if parts := sizeText.FindStringSubmatch(strings.ToLower(n.Text)); parts != nil {
		count, _ := strconv.ParseFloat(parts[1], 64)
		size = count * sizeUnits[parts[2]]
	}
	if size < least || size > most {
		r.Errorf(n.Pos, "result cannot be %s; write a size from 32B to 1GiB, such as 500B, 64KiB or 1MB", n.JSON())
		return least
	}
	return int(size)
}

func (r reader) rate(n *yamldoc.Node) (int, time.Duration) {
	count, per, _ := strings.Cut(strings.ReplaceAll(n.Text, " ", ""), "/")
	calls, err := strconv.ParseInt(count, 10, 32)
	if per != "" && strings.Trim(per, "smhd") == "" {
		per = "1" + per
	}
	window, ok := parseDuration(per)
	if err != nil || calls < 1 || !ok {
		r.Errorf(n.Pos, "rate cannot be %s; write calls per time, such as 10/1m", n.JSON())
	}
	return int(calls), window
}

func (r reader) budgets(n *yamldoc.Node) (budgets []*model.Budget) {
	for _, p := range r.Pairs(n, "budgets") {
		b := &model.Budget{Ref: r.name(p.Key, "a budget's name"), Per: "run"}
		r.Object(p.Value, "budget "+b.Name, keys{
			"max":       func(n *yamldoc.Node) { b.Max = r.decimal(n, "max", "100000000000000000000") },
			"max_share": func(n *yamldoc.Node) { b.MaxShare = r.decimal(n, "max_share", "1") },
			"per":       func(n *yamldoc.Node) { b.Per = r.Choice(n, "per", "run", "principal", "global") },
			"window":    func(n *yamldoc.Node) { b.Window = r.duration(n, "window") },
		}, "max")
		if b.MaxShare == "0" {
			r.Errorf(p.Value.Get("max_share").Pos, "a max_share of 0 lets no call spend anything; write a share above 0 and at most 1")
		}
		budgets = append(budgets, b)
	}
	return budgets
}

// decimal returns a number from 0 to most as plain decimal text.
func (r reader) decimal(n *yamldoc.Node, what, most string) string {
	const places = 18
	bound, _ := new(big.Rat).SetString(most)
	// ParseFloat rules out the exponents that would make a Rat enormous.
	if f, err := strconv.ParseFloat(n.Text, 64); n.Kind == yamldoc.Number && err == nil && (f != 0 || len(n.Text) < places && !strings.ContainsAny(n.Text, "eE")) {
		if value, ok := new(big.Rat).SetString(n.Text); ok && value.Sign() >= 0 && value.Cmp(bound) <= 0 {
			if digits, _ := value.FloatPrec(); digits <= places {
				return value.FloatString(digits)
			}
		}
	}
	r.Errorf(n.Pos, "%s cannot be %s; write a number from 0 to %s with at most %d decimal places", what, n.JSON(), most, places)
	return most
}

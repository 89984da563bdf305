package suggest

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/confine"
)

// A line is one key of a patch, with its evidence.
type line struct {
	under   []string // the keys that lead to it from the tool; for a rule, only "rules"
	text    string   // YAML, on one line
	seen    string
	refuses int // of the recorded calls
}

// linesFor returns what could be said of a tool that has been called.
func linesFor(t *model.Tool, calls []call) (lines []line) {
	if t.Effect != "read" && t.Limits.Calls == 0 {
		lines = append(lines, callLimit(calls))
	}
	arguments := map[string]bool{}
	for _, c := range calls {
		for name := range c.args {
			arguments[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		f := t.Args.Deref().Field(name)
		if f == nil || f.Type.Marked(func(m model.Marks) bool { return m.Secret }) {
			continue // the model may have made up the name of one that is not declared
		}
		lines = append(lines, numberLines(f, sightings[float64](calls, name))...)
		lines = append(lines, textLines(f, sightings[string](calls, name))...)
	}
	return lines
}

func callLimit(calls []call) line {
	perRun := map[int]float64{}
	for _, c := range calls {
		perRun[c.run]++
	}
	var counts []sighting[float64]
	for _, run := range slices.Sorted(maps.Keys(perRun)) {
		counts = append(counts, sighting[float64]{perRun[run], run})
	}
	most := usualMost(counts)
	l := line{under: []string{"limits"}, text: "calls: " + decimal(most), seen: span(counts) + " in a run"}
	for _, n := range perRun {
		l.refuses += int(max(0, n-most))
	}
	return l
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func span(all []sighting[float64]) string {
	byValue := func(a, b sighting[float64]) int { return cmp.Compare(a.value, b.value) }
	return decimal(slices.MinFunc(all, byValue).value) + " to " + decimal(slices.MaxFunc(all, byValue).value)
}

// namesAThing matches the arguments whose numbers are no amounts.
var namesAThing = regexp.MustCompile(`(?i:(^|[_-])(id|number))$|[a-z](ID|Id|Number)$`)

func numberLines(f *model.Field, all []sighting[float64]) (lines []line) {
	t := f.Type.Deref()
	if all == nil || t.Enum != nil || t.Duration || namesAThing.MatchString(f.Name) {
		return nil
	}
	under := []string{"args", f.Name}
	if t.Minimum+t.ExclusiveMinimum == "" && t.Kind != model.Uint && count(all, func(n float64) bool { return n < 0 }) == 0 {
		lines = append(lines, line{under, "minimum: 0", span(all), 0})
	}
	most := usualMost(all)
	if declared, err := cmp.Or(t.Maximum, t.ExclusiveMaximum).Float64(); err != nil || most < declared {
		lines = append(lines, line{under, "maximum: " + decimal(most), span(all), count(all, func(n float64) bool { return n > most })})
	}
	return lines
}

var namesAPath = regexp.MustCompile(`(?i)path|file|dir|folder`)

func textLines(f *model.Field, all []sighting[string]) []line {
	const mostChoices, callsPerChoice = 8, 5
	t, under := f.Type.Deref(), []string{"args", f.Name}
	if all == nil || t.Kind != model.String && t.Kind != model.Any || t.Hosts != nil || t.Within != nil || t.Commands != nil {
		return nil
	}
	if hosts := each(all, hostOf); hosts != nil {
		allowed := usual(hosts)
		refuses := count(all, func(address string) bool { return confine.Hosts(address, allowed) != nil })
		return listLine(under, "hosts", allowed, hosts, refuses)
	}
	if folders := each(all, folderOf); folders != nil && namesAPath.MatchString(f.Name) {
		allowed := outermost(usual(folders))
		refuses := count(folders, func(folder string) bool { return !slices.ContainsFunc(allowed, holding(folder)) })
		return listLine(under, "within", allowed, folders, refuses)
	}
	choices := usual(all)
	if len(choices) == 0 || len(choices) > mostChoices || len(all) < callsPerChoice*len(choices) || len(choices) == len(t.Enum) {
		return nil
	}
	// A rule, since an enum would change the argument's Go type.
	argument := "args." + f.Name
	if !identifier.MatchString(f.Name) {
		return nil
	}
	condition := fmt.Sprintf("!(%s in %s)", argument, flowList(choices))
	if f.Optional && f.Default == nil || f.Type.Nullable {
		condition = fmt.Sprintf("has(%s) && %s", argument, condition)
	}
	refuses := count(all, func(value string) bool { return !slices.Contains(choices, value) })
	if 2*refuses >= len(all) {
		return nil
	}
	rule := fmt.Sprintf("- {id: %s, deny: '%s'}", "unseen-"+f.Name, strings.ReplaceAll(condition, "'", "''"))
	return []line{{[]string{"rules"}, rule, tally(all), refuses}}
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func listLine(under []string, key string, allowed []string, seen []sighting[string], refuses int) []line {
	if len(allowed) == 0 {
		return nil
	}
	return []line{{under, key + ": " + flowList(allowed), tally(seen), refuses}}
}

// each maps every value, or returns nil if one has no such part.
func each(all []sighting[string], part func(string) (string, bool)) (parts []sighting[string]) {
	for _, s := range all {
		value, ok := part(s.value)
		if !ok {
			return nil
		}
		parts = append(parts, sighting[string]{value, s.run})
	}
	return parts
}

func hostOf(address string) (string, bool) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return "", false
	}
	host := strings.ToLower(u.Host)
	return host, confine.CheckHost(host) == nil && !strings.Contains(host, "*")
}

// folderOf goes by the text of a path, as its files may be on another machine. Every
// relative path is taken from one folder, so those that stay inside it share it.
func folderOf(name string) (string, bool) {
	name = path.Clean(name)
	switch {
	case path.IsAbs(name):
		return path.Dir(name), true
	case name == ".." || strings.HasPrefix(name, "../"):
		return "..", true
	}
	return ".", !strings.ContainsAny(name, "\n\\")
}

func holding(inner string) func(outer string) bool {
	return func(outer string) bool { return inner == outer || strings.HasPrefix(inner, outer+"/") }
}

// outermost drops the folders that lie in others, and those that would confine nothing.
func outermost(sorted []string) (folders []string) {
	for _, folder := range sorted {
		if folder != ".." && folder != "/" && !slices.ContainsFunc(folders, holding(folder)) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// flowList writes strings as a list that YAML and CEL both read.
func flowList(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.QuoteToASCII(value)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func tally(all []sighting[string]) string {
	counts := map[string]int{}
	for _, s := range all {
		counts[s.value]++
	}
	return listCounts(counts)
}

// listCounts gives the commonest values, quoted since an attacker may have written them.
func listCounts(counts map[string]int) string {
	const most = 10
	values := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	var parts []string
	for _, value := range values[:min(len(values), most)] {
		parts = append(parts, fmt.Sprintf("%+.80q (%d)", value, counts[value]))
	}
	if len(values) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(values)-most))
	}
	return strings.Join(parts, ", ")
}

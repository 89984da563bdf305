package suggest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/guard"
)

const preface = `# Keys to merge into the manifest, drafted from %d calls in %d runs. No file was changed.
#
# Recorded traffic may hold attacks, and lacks what has not happened yet. A line that
# allows what an attacker did would make it policy, so read each before you take it.
`

// Patch returns YAML to merge into the manifest, with the evidence in comments.
func (t *Traffic) Patch() string {
	var b strings.Builder
	fmt.Fprintf(&b, preface, t.Calls(), t.runs)
	if len(t.unknown) > 0 {
		fmt.Fprintf(&b, "#\n# Called, and refused as not declared: %s\n", listCounts(t.unknown))
	}
	fmt.Fprintf(&b, "\n# Enforced as it stands, the policy would have refused %d calls and asked about %d.\n", t.verdicts[guard.VerdictDeny], t.verdicts[guard.VerdictAsk])
	b.WriteString("# The counts below are of the calls that it would not have refused.\n")
	if t.reg.Observe {
		b.WriteString("mode: enforce\n")
	}
	b.WriteString("tools:\n")
	for _, tool := range t.reg.Tools {
		t.printTool(&b, tool)
	}
	return b.String()
}

func (t *Traffic) printTool(b *strings.Builder, tool *model.Tool) {
	seen := t.tools[tool.Name]
	var lines []line
	switch {
	case seen == nil:
		seen = new(toolTraffic)
		lines = []line{{[]string{"rules"}, "- {id: unused, deny: 'true', reason: This tool is not in use.}", "no call", 0}}
	case len(seen.calls) > 0:
		lines = linesFor(tool, seen.calls)
	}
	slices.SortStableFunc(lines, func(a, b line) int { return strings.Compare(a.under[0], b.under[0]) })
	var open []string
	for _, l := range lines {
		keys := append([]string{tool.Name}, l.under...)
		for depth, key := range keys {
			if depth >= len(open) || !slices.Equal(open[:depth+1], keys[:depth+1]) {
				fmt.Fprintf(b, "%s%s:\n", indent(depth), yamlKey(key))
			}
		}
		open = keys
		fmt.Fprintf(b, "%s# Seen: %s. Would have refused %d of %d calls.\n", indent(len(keys)), l.seen, l.refuses, len(seen.calls))
		fmt.Fprintf(b, "%s%s\n", indent(len(keys)), l.text)
	}
}

func indent(depth int) string { return strings.Repeat("  ", depth+1) }

var plainKey = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)

func yamlKey(key string) string {
	if plainKey.MatchString(key) && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(key)) {
		return key
	}
	return strconv.QuoteToASCII(key)
}

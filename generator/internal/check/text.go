package check

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/guardgen/guardgen/generator/internal/program"
	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/survey"
)

// A Format writes a report.
type Format func(io.Writer, *Report) error

// The formats of each command, by the value of --format.
var (
	CheckFormats = map[string]Format{"text": checkText, "json": checkJSON, "sarif": checkSARIF, "github": checkGitHub}
	ScanFormats  = map[string]Format{"text": scanText, "json": scanJSON}
)

// checkText prints what fails the check last, where a reader looks first.
func checkText(w io.Writer, r *Report) error {
	var gaps, b strings.Builder
	r.listGaps(&gaps)
	if _, err := io.WriteString(w, gaps.String()); err != nil {
		return err
	}
	if gaps.Len() > 0 && len(r.Findings) > 0 {
		fmt.Fprintln(w)
	}
	r.printWarnings(w)
	failures := r.failures()
	if len(failures) > 0 && len(failures) < len(r.Findings) {
		fmt.Fprintln(w)
	}
	printFindings(w, failures)
	if len(r.Findings) > 0 {
		b.WriteString("\n")
	}
	r.summarize(&b)
	_, err := io.WriteString(w, b.String())
	return err
}

func (r *Report) failures() []survey.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f survey.Finding) bool { return f.Warning })
}

func (r *Report) summarize(b *strings.Builder) {
	if r.Program == nil {
		b.WriteString("The code does not compile as it stands, so nothing else was checked. Fix the above and check again.\n")
		return
	}
	fmt.Fprintf(b, "Checked %s: %s, ", r.extent(), count(len(r.Registries), "registry"))
	if len(r.Servers) > 0 { // those that generated code makes are not among them
		fmt.Fprintf(b, "%s, ", count(len(r.Servers), "server"))
	}
	fmt.Fprintf(b, "%s, %s", count(r.toolCount(), "tool"), count(len(r.failures()), "finding"))
	if r.Baselined > 0 {
		fmt.Fprintf(b, " beyond the %d in the baseline", r.Baselined)
	}
	b.WriteString(".\n")
}

// toolCount counts the names that the code defines or a registry declares.
func (r *Report) toolCount() int {
	names := map[string]bool{}
	for _, tool := range r.Tools {
		names[tool.Name] = true
	}
	for _, registry := range r.Registries {
		for _, d := range registry.Tools {
			names[d.Name] = true
		}
	}
	return len(names)
}

// listGaps says what the survey could not vouch for.
func (r *Report) listGaps(b *strings.Builder) {
	if r.Program == nil {
		return
	}
	section := func(title string, n int, line func(int) string) {
		if n > 0 {
			b.WriteString(title + "\n")
			for i := range n {
				b.WriteString("  " + line(i) + "\n")
			}
		}
	}
	section("Unresolved names, which the guard refuses at run time unless they are declared:", len(r.Unresolved), func(i int) string {
		u := r.Unresolved[i]
		return fmt.Sprintf("%s: %s (%s): %s", u.Pos, printable(u.Pattern), u.Framework, u.Reason)
	})
	section("Not covered by the guard:", len(r.Uncovered), func(i int) string {
		return fmt.Sprintf("%s: %s", r.Uncovered[i].Pos, r.Uncovered[i].What)
	})
	section("Hidden by build constraints:", len(r.Hidden), func(i int) string { return program.Relative(r.Hidden[i].Path) })
	section("Nested modules, which need a run of their own:", len(r.scope.Nested), func(i int) string { return program.Relative(r.scope.Nested[i]) })
}

func (r *Report) files() int {
	n := 0
	for _, pkg := range r.Program.Packages {
		n += len(pkg.GoFiles)
	}
	return n
}

func (r *Report) extent() string {
	text := fmt.Sprintf("%s (%s, no tests) for %s/%s", count(len(r.Program.Packages), "package"), count(r.files(), "file"), r.scope.GOOS, r.scope.GOARCH)
	if len(r.scope.Tags) > 0 {
		text += " with tags " + strings.Join(r.scope.Tags, ",")
	}
	return text
}

func count(n int, noun string) string {
	if stem, ok := strings.CutSuffix(noun, "y"); n != 1 && ok {
		noun = stem + "ies"
	} else if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// printable quotes a name that would otherwise disturb a terminal.
func printable(name string) string {
	if quoted := strconv.Quote(name); quoted != `"`+name+`"` {
		return quoted
	}
	return name
}

func scanText(w io.Writer, r *Report) error {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	tools, guarded := r.listed(), 0
	if len(tools) > 0 {
		fmt.Fprintln(table, "NAME\tFRAMEWORK\tGUARDED\tHINTS\tPOSITION")
	}
	for _, tool := range tools {
		state := "no"
		if tool.Guarded {
			state = "yes"
			guarded++
		}
		for _, d := range tool.Definitions {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", printable(tool.Name), tool.Framework, state, hintText(d), d.Pos)
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if len(tools) > 0 {
		b.WriteString("\n")
	}
	r.listGaps(&b)
	fmt.Fprintf(&b, "Scanned %s: %s, %d guarded, %d unresolved.\n", r.extent(), count(len(tools), "tool"), guarded, len(r.Unresolved))
	_, err := io.WriteString(w, b.String())
	return err
}

// listed returns the tools that the code gives to frameworks, and those that
// generated code implements.
func (r *Report) listed() []*survey.Tool {
	tools := slices.Clone(r.Tools)
	for _, registry := range r.Registries {
		for _, d := range registry.Tools {
			if d.Body != "" && !slices.ContainsFunc(tools, func(t *survey.Tool) bool { return t.Name == d.Name }) {
				tools = append(tools, &survey.Tool{
					Name: d.Name, Framework: "guardgen", Guarded: true, Declared: true,
					Definitions: []survey.Definition{{Pos: d.Pos, Hints: map[sinks.Hint]bool{}}},
				})
			}
		}
	}
	slices.SortStableFunc(tools, func(a, b *survey.Tool) int { return strings.Compare(a.Name, b.Name) })
	return tools
}

func hintText(d survey.Definition) string {
	var words []string
	for _, hint := range slices.Sorted(maps.Keys(d.Hints)) {
		word := strings.TrimSuffix(string(hint), "Hint")
		if !d.Hints[hint] {
			word = "!" + word
		}
		words = append(words, word)
	}
	if len(words) == 0 {
		return "-"
	}
	return strings.Join(words, ",")
}

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// checkGitHub writes the workflow commands that annotate a pull request.
func checkGitHub(w io.Writer, r *Report) error {
	var b strings.Builder
	root := r.repositoryRoot()
	for _, f := range r.Findings {
		fmt.Fprintf(&b, "::%s file=%s,line=%d,col=%d,title=%s::%s\n", level(f), githubProperty.Replace(below(root, f.Pos.File)),
			max(f.Pos.Line, 1), max(f.Pos.Col, 1), githubProperty.Replace("guardgen "+f.Rule.ID), githubMessage.Replace(f.Message))
	}
	r.listGaps(&b)
	r.summarize(&b)
	_, err := io.WriteString(w, b.String())
	return err
}

func level(f survey.Finding) string {
	if f.Warning {
		return "warning"
	}
	return "error"
}

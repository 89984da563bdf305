package report

import (
	"cmp"
	_ "embed" // for the page
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/markdown"
	"github.com/guardgen/guardgen/runtime/plain"
)

//go:embed page.html
var page string

// HTML writes the report as one page that loads nothing and runs no script.
func (r *Report) HTML(w io.Writer) error {
	tmpl, err := template.New("page").Funcs(template.FuncMap{
		"plain": plain.Text, "draw": r.draw, "lines": plainLines,
		"ungatedMeans":  func() string { return ungatedMeans },
		"observedMeans": func() string { return observedMeans },
		"paramsMean":    func() string { return paramsMean },
	}).Parse(page)
	if err != nil {
		return err
	}
	return tmpl.Execute(w, r)
}

func plainLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = plain.Text(line)
	}
	return strings.Join(lines, "\n")
}

// Markdown writes the report with its graph in Mermaid.
func (r *Report) Markdown(w io.Writer) error {
	var b strings.Builder
	section := func(title, body string) { fmt.Fprintf(&b, "\n## %s\n%s", title, cmp.Or(body, "\nNone.\n")) }
	fmt.Fprintf(&b, "# The tools of %s\n", markdown.Escape(r.Package))
	var ungated string
	for _, message := range r.Ungated {
		ungated += "\n- " + markdown.Escape(message) + "\n"
	}
	section("Ungated paths", "\n"+ungatedMeans+"\n"+cmp.Or(ungated, "\nNone.\n"))
	section("Order and data flow", r.mermaid())
	if head := []string{"Tool", "Verdict", "By", "Count"}; r.Audit != nil {
		verdicts := markdown.Table(head, r.Audit.Enforced())
		if warning := r.Audit.Warning(); warning != "" {
			verdicts = "\n**Warning:** " + warning + "\n" + verdicts
		}
		section("Verdicts in the audit log", verdicts)
		section("What observe mode let through", markdown.Table(head, r.Audit.Observed()))
	}
	section("Exemptions", markdown.Table([]string{"File", "Exemption"}, r.Exemptions))
	if len(r.Params) > 0 {
		section("Params", "\n"+paramsMean+"\n"+markdown.Table([]string{"Param", "Default", "Notes"}, r.Params))
	}
	for _, t := range r.Tools {
		var gates [][]string
		for _, g := range t.Gates {
			gates = append(gates, []string{g.Stage, g.Line(), g.Outcome})
		}
		kind, description := t.Effect, markdown.Escape(t.Description)
		if t.Observed {
			kind += ", only observed"
			description = strings.TrimSpace(description + "\n\n" + observedMeans)
		}
		title := markdown.Escape(t.Name) + " (" + kind + ")"
		// No line of indented JSON can start with a fence.
		section(title, fmt.Sprintf("\n%s\n%s\n```json\n%s\n```\n", description, markdown.Table([]string{"Stage", "Gate", "When it stops a call, it"}, gates), plainLines(t.Schema)))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (r *Report) mermaid() string {
	if len(r.Edges) == 0 {
		return ""
	}
	var b strings.Builder
	ids := map[string]string{}
	node := func(shape, name, class string) string {
		if ids[shape+name] == "" {
			ids[shape+name] = fmt.Sprint("n", len(ids))
			label := strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "`", "#96;").Replace(plain.Text(name))
			fmt.Fprintf(&b, "  %s"+shape+"%s\n", ids[shape+name], label, class)
		}
		return ids[shape+name]
	}
	links := map[string]bool{}
	for _, e := range r.Edges {
		arrow := map[string]string{"order": "-->", "forbids": "--x", "vouches": "-.->", "ungated": "==>"}[e.Class]
		link := func(from, to string) {
			if text := fmt.Sprintf("  %s %s %s\n", from, arrow, to); !links[text] {
				links[text] = true
				b.WriteString(text)
			}
		}
		hub := node(`(["%s"])`, e.Hub, map[string]string{"ungated": ":::ungated"}[e.Class])
		if e.From != "" {
			link(node(`["%s"]`, e.From, ""), hub)
		}
		if e.To != "" {
			link(hub, node(`["%s"]`, e.To, ""))
		}
	}
	return "\n```mermaid\nflowchart LR\n" + b.String() + "  classDef ungated stroke:#c0392b,stroke-width:3px\n```\n"
}

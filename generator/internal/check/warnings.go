package check

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/survey"
)

const (
	// mostInFull is how many warnings of one kind are printed one by one.
	mostInFull = 3
	// mostSubjects is how many of the others a group names.
	mostSubjects = 30
)

// printWarnings prints the warnings kind by kind. Where there are many of one
// kind, it prints the first, and names the subjects of the others.
func (r *Report) printWarnings(w io.Writer) {
	kinds := map[string][]survey.Finding{}
	for _, f := range r.Findings {
		if f.Warning {
			kinds[f.Rule.ID] = append(kinds[f.Rule.ID], f)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		shown, others := kinds[kind], []survey.Finding(nil)
		if len(shown) > mostInFull && !r.Verbose {
			shown, others = shown[:1], shown[1:]
		}
		printFindings(w, shown)
		if len(others) > 0 {
			fmt.Fprintf(w, "  and %d more %s warnings, which --verbose prints%s\n", len(others), kind, subjects(others))
		}
	}
}

func subjects(findings []survey.Finding) string {
	var names []string
	for _, f := range findings {
		if f.Subject != "" {
			names = append(names, printable(f.Subject))
		}
	}
	if len(names) == 0 {
		return ""
	}
	if len(names) > mostSubjects {
		names = append(names[:mostSubjects], "…")
	}
	return ": " + strings.Join(names, ", ")
}

func printFindings(w io.Writer, findings []survey.Finding) {
	diag.Print(w, each(findings, func(f survey.Finding) diag.Diagnostic {
		return diag.Diagnostic{Pos: f.Pos, Message: f.Message, Warning: f.Warning}
	})...)
}

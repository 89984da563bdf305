package cli

import (
	"maps"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/check"
	"github.com/guardgen/guardgen/generator/internal/program"
)

func scanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan [packages]",
		Short: "List the agent tools in Go code",
		Long: `Scan lists the tools that the packages (by default ./...) give to agent
frameworks: name, framework, whether each is guarded, its hints (the MCP
annotations, such as readOnly) and its position. It also lists the names that it
could not resolve. It needs no manifest, changes nothing, and exits 0 whatever
it finds.`,
		Example: `  guardgen scan
  guardgen scan --format json ./cmd/server`,
	}
	flags := addSurveyFlags(cmd, check.ScanFormats)
	cmd.RunE = func(cmd *cobra.Command, patterns []string) error {
		report, write, err := flags.run(patterns, check.Scan)
		if err != nil {
			return err
		}
		return write(cmd.OutOrStdout(), report)
	}
	return cmd
}

// surveyFlags are the flags that scan and check share.
type surveyFlags struct {
	tags    []string
	format  string
	formats map[string]check.Format
}

func addSurveyFlags(cmd *cobra.Command, formats map[string]check.Format) *surveyFlags {
	f := &surveyFlags{format: "text", formats: formats}
	addTags(cmd, &f.tags)
	addChoice(cmd, &f.format, "format", "the form of the output", slices.Sorted(maps.Keys(formats))...)
	return f
}

func (f *surveyFlags) run(patterns []string, survey func(*program.Scope) (*check.Report, error)) (*check.Report, check.Format, error) {
	scope, err := program.NewScope(".", patterns, f.tags)
	if err != nil {
		return nil, nil, err
	}
	// Nearly all that a survey allocates stays in use, so collecting often is wasted.
	if was := debug.SetGCPercent(400); was != 100 {
		debug.SetGCPercent(was)
	}
	report, err := survey(scope)
	return report, f.formats[f.format], err
}

package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/check"
	"github.com/guardgen/guardgen/generator/internal/program"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [packages]",
		Short: "Fail on any tool that is undeclared or unguarded",
		Long: `Check is the CI gate. In the packages (by default ./...) it reports unguarded
servers, raw registrations, undeclared names, direct uses of tool bodies,
registries built by hand, policy that does not fit its tool or can never fire,
and generated code that is stale, edited or missing.

A comment "//guardgen:allow <reason>" on or above a line exempts it. Findings
listed in guardgen.baseline, beside go.mod, are accepted. Check writes nothing
unless --write-baseline is given.`,
		Example: `  guardgen check
  guardgen check --format github --tags integration ./...
  guardgen check --write-baseline`,
	}
	flags := addSurveyFlags(cmd, check.CheckFormats)
	record := cmd.Flags().Bool("write-baseline", false, "record today's findings in guardgen.baseline, so that only new ones fail")
	strict := cmd.Flags().Bool("strict", false, "fail on paths from untrusted text that nothing gates, which are otherwise warnings")
	verbose := cmd.Flags().Bool("verbose", false, "print every warning in full, where many of one kind are otherwise grouped")
	cmd.RunE = func(cmd *cobra.Command, patterns []string) error {
		report, write, err := flags.run(patterns, check.Run)
		if err != nil {
			return err
		}
		report.Verbose = *verbose
		if *strict {
			report.FailOnFlow()
		}
		if *record {
			written, err := report.WriteBaseline()
			if err != nil {
				return err
			}
			for _, path := range written {
				fmt.Fprintln(cmd.ErrOrStderr(), "Wrote", program.Relative(path))
			}
		}
		if err := report.ApplyBaseline(); err != nil {
			return err
		}
		if err := write(cmd.OutOrStdout(), report); err != nil || !report.Failed() {
			return err
		}
		return errFindings
	}
	return cmd
}

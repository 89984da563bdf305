package cli

import (
	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/build"
	"github.com/guardgen/guardgen/generator/internal/diag"
)

func generateCommand() *cobra.Command {
	var tags []string
	cmd := &cobra.Command{
		Use:   "generate [dir]",
		Short: "Write the guarded wrappers and the registry",
		Long: `Generate reads guardgen.yaml and the //guardgen:tool directives of the package in
dir (by default the current folder) and writes guardgen_*.go beside them.

It reports every problem in one pass, and changes nothing unless it succeeds.`,
		Example: `  //go:generate go tool guardgen generate
  guardgen generate ./internal/tools`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: folders,
		RunE: func(cmd *cobra.Command, args []string) error {
			diags, err := build.Generate(append(args, ".")[0], tags)
			if failed := printDiagnostics(cmd, diags); err == nil {
				return failed
			}
			return err
		},
	}
	addTags(cmd, &tags)
	return cmd
}

// printDiagnostics prints errors and warnings, and returns errFindings if there
// was an error.
func printDiagnostics(cmd *cobra.Command, diags *diag.List) error {
	diag.Print(cmd.ErrOrStderr(), diags.All()...)
	if diags.Failed() {
		return errFindings
	}
	return nil
}

package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/build"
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
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			diags, err := build.Generate(append(args, ".")[0], tags)
			for _, d := range diags.All() {
				fmt.Fprintln(cmd.ErrOrStderr(), d)
			}
			if err == nil && diags.Failed() {
				return errFindings
			}
			return err
		},
	}
	cmd.Flags().StringSliceVar(&tags, "tags", nil, "build tags for reading Go code, separated by commas")
	return cmd
}

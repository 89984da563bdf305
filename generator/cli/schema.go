package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/manifest"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the manifest's JSON Schema, for editors",
		Example: `  guardgen schema > guardgen.schema.json
  # yaml-language-server: $schema=guardgen.schema.json   (as the manifest's first line)`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), manifest.Schema)
			return err
		},
	}
}

package cli

import (
	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/scaffold"
)

func syncCommand() *cobra.Command {
	var options scaffold.Options
	cmd := &cobra.Command{
		Use:   "sync [dir]",
		Short: "Bring a manifest up to date with the code or a tool list",
		Long: `Sync edits the manifest in dir (by default the current folder's, or else the
module's only one). It drafts the tools that have no entry, and adds the
arguments that an entry lacks. It corrects or removes an argument only if no
policy rests on it, and prints what it leaves for you to decide.

Comments, layout and policy stay as they are.`,
		Example: `  guardgen sync
  guardgen sync internal/toolguard --from tools.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Dir = append(args, "")[0]
			return scaffold.Sync(options, cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&options.From, "from", "", "a `file` that holds an MCP server's reply to tools/list")
	addTags(cmd, &options.Tags)
	return cmd
}

package cli

import (
	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/scaffold"
)

func initCommand() *cobra.Command {
	var options scaffold.Options
	var gateway gatewayFlags
	cmd := &cobra.Command{
		Use:   "init [dir]",
		Short: "Draft a manifest for existing tools, or start a project",
		Long: `Init writes guardgen.yaml and the go:generate directive to dir (by default the
current folder), and prints the next steps. The manifest lists every tool that
a scan of the module finds, and those of a saved tools/list result, in observe
mode. In an empty folder, init starts a small working project instead.

With --gateway it writes an MCP gateway for a server in any language. It builds
that program and runs it once, which starts the server, to list its tools.

It overwrites nothing.`,
		Example: `  guardgen init internal/toolguard
  guardgen init --from tools.json
  guardgen init --gateway files -- npx -y @modelcontextprotocol/server-filesystem /srv/notes
  guardgen init --gateway wiki --url https://wiki.example.com/mcp --token-env WIKI_TOKEN`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if gateway.wanted(cmd) {
				return gateway.run(cmd, args)
			}
			if err := cobra.MaximumNArgs(1)(cmd, args); err != nil {
				return err
			}
			options.Dir = append(args, "")[0]
			return scaffold.Init(options, cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&options.From, "from", "", "a `file` that holds an MCP server's reply to tools/list")
	addTags(cmd, &options.Tags)
	gateway.addTo(cmd)
	return cmd
}

package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/scaffold"
)

// gatewayFlags are the flags of init that scaffold a gateway.
type gatewayFlags struct {
	on      bool
	options scaffold.GatewayOptions
}

func (g *gatewayFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&g.on, "gateway", false, "write an MCP gateway for the server whose command follows --, or for --url")
	flags.StringVar(&g.options.URL, "url", "", "the `address` of the gateway's server, over HTTP")
	flags.StringVar(&g.options.TokenEnv, "token-env", "", "the `variable` that holds the bearer token for --url")
	flags.StringSliceVar(&g.options.Env, "env", nil, "the `variables` that the server's command inherits, separated by commas")
}

func (g *gatewayFlags) wanted(cmd *cobra.Command) bool {
	return g.on || slices.ContainsFunc([]string{"url", "token-env", "env"}, cmd.Flags().Changed)
}

func (g *gatewayFlags) run(cmd *cobra.Command, args []string) error {
	o := g.options
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, o.Command = args[:dash], args[dash:]
	}
	switch {
	case !g.on:
		return errors.New("--url, --token-env and --env describe a gateway's server; add --gateway")
	case cmd.Flags().Changed("from") || cmd.Flags().Changed("tags"):
		return errors.New("a gateway takes its tools from the live server; drop --from and --tags")
	case len(args) > 1 || (len(o.Command) == 0) == (o.URL == ""):
		return errors.New("name one server: 'guardgen init --gateway [dir] -- COMMAND...' or 'guardgen init --gateway [dir] --url URL'")
	case o.URL == "" && o.TokenEnv != "" || o.URL != "" && len(o.Env) > 0:
		return errors.New("--token-env goes with --url, and --env with a command; drop the other")
	}
	if len(args) > 0 {
		o.Dir = args[0]
	}
	return scaffold.InitGateway(cmd.Context(), o, cmd.OutOrStdout(), cmd.ErrOrStderr())
}

package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/runtime/guard"
)

// switchCommand returns disable or enable.
func switchCommand(verb, short string) *cobra.Command {
	var c consoleClient
	var tool, tag, principal, reason string
	var all, list bool
	cmd := &cobra.Command{
		Use:   verb + " [tool]",
		Short: short,
		Long: short + `.

It talks to the console at --url or $GUARDGEN_CONSOLE, with the token in --token-file or
$GUARDGEN_CONSOLE_TOKEN, and then prints what is disabled. Every replica on the same store
follows within a second.`,
		Example: fmt.Sprintf("  guardgen %[1]s refund --reason 'Incident 412.'\n  guardgen %[1]s --tag money\n  guardgen %[1]s --list", verb),
		Args:    cobra.MaximumNArgs(1),

		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			var targets []guard.Switch
			for _, name := range args {
				targets = append(targets, guard.Switch{Kind: guard.SwitchTool, Name: name})
			}
			for kind, name := range map[guard.SwitchKind]string{guard.SwitchTool: tool, guard.SwitchTag: tag, guard.SwitchPrincipal: principal} {
				if cmd.Flags().Changed(string(kind)) {
					targets = append(targets, guard.Switch{Kind: kind, Name: name})
				}
			}
			if all {
				targets = append(targets, guard.Switch{Kind: guard.SwitchAll})
			}
			switch {
			case list && len(targets) == 0:
				return c.switches(cmd, "switches", nil)
			case list || len(targets) != 1:
				return fmt.Errorf("give one of a tool's name, --tag, --principal, --all and --list; run '%s --help' for usage", cmd.CommandPath())
			}
			body, err := json.Marshal(map[string]string{"kind": string(targets[0].Kind), "name": targets[0].Name, "reason": reason})
			if err != nil {
				return err
			}
			return c.switches(cmd, "switches/"+verb, body)
		},
	}
	cmd.Flags().StringVar(&tool, "tool", "", "the tool of this name")
	cmd.Flags().StringVar(&tag, "tag", "", "the tools that have this tag")
	cmd.Flags().StringVar(&principal, "principal", "", "all calls of this principal")
	cmd.Flags().BoolVar(&all, "all", false, "the switch that stops every call")
	cmd.Flags().BoolVar(&list, "list", false, "only print what is disabled")
	cmd.Flags().StringVar(&reason, "reason", "", "why, for other operators and the audit log")
	for _, name := range []string{"tool", "tag", "principal", "reason"} {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions) // this fails only for a flag that does not exist
	}
	c.addFlags(cmd)
	return cmd
}

func (c *consoleClient) switches(cmd *cobra.Command, path string, body []byte) error {
	var reply struct{ Disabled []guard.Switch }
	if err := c.call(cmd, path, body, &reply); err != nil || c.format == "json" {
		return err
	}
	return printSwitches(cmd.OutOrStdout(), reply.Disabled)
}

func printSwitches(out io.Writer, off []guard.Switch) error {
	if len(off) == 0 {
		_, err := fmt.Fprintln(out, "Nothing is disabled.")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "DISABLED\tBY\tSINCE\tREASON")
	for _, s := range off {
		printRow(table, s.String(), s.By, s.Time.Local().Format(time.DateTime), s.Reason)
	}
	return table.Flush()
}

package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/changes"
)

func diffCommand() *cobra.Command {
	var o changes.Options
	format, failOn := "", "never"
	cmd := &cobra.Command{
		Use:   "diff <git ref>",
		Short: "Say how a change moves what the agent can do",
		Long: `Diff compares the registries and exemptions below a folder with those at a git ref,
and marks each change as looser, tighter or unknown. What it cannot rank, such as an
edited expression, is unknown, and --fail-on looser fails on that too.`,
		Example: `  guardgen diff origin/main --fail-on looser
  guardgen diff HEAD --dir ./bank --traces traces.jsonl --format markdown`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Ref, o.Log = args[0], cmd.ErrOrStderr()
			if o.TracesName != "" {
				in, err := openInput(cmd, o.TracesName)
				if err != nil {
					return err
				}
				defer in.Close()
				o.Traces = in
			}
			diff, err := changes.Compare(cmd.Context(), o)
			if err != nil {
				return err
			}
			switch out := cmd.OutOrStdout(); format {
			case "json":
				err = printJSON(out, diff)
			case "markdown":
				_, err = fmt.Fprint(out, diff.Markdown())
			default:
				_, err = fmt.Fprint(out, diff.Text())
			}
			if failOn == "any" && len(diff.Changes) > 0 || failOn == "looser" && diff.Count(changes.Tighter) < len(diff.Changes) {
				return errFindings
			}
			return err
		},
	}
	cmd.Flags().StringVar(&o.Dir, "dir", ".", "compare only what is below this folder")
	addFormat(cmd, &format, "text", "json", "markdown")
	addChoice(cmd, &failOn, "fail-on", "the changes on which to exit 1; looser includes unknown", "never", "looser", "any")
	cmd.Flags().StringVar(&o.TracesName, "traces", "", "list the calls in this file of traces whose verdict would change")
	addTags(cmd, &o.Tags)
	return cmd
}

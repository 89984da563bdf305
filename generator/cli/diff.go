package cli

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/changes"
)

func diffCommand() *cobra.Command {
	var o changes.Options
	var format, failOn string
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
			if !slices.Contains([]string{"text", "json", "markdown"}, format) {
				return fmt.Errorf("unknown format %q; use text, json or markdown", format)
			}
			if !slices.Contains([]string{"never", "looser", "any"}, failOn) {
				return fmt.Errorf("--fail-on cannot be %q; use never, looser or any", failOn)
			}
			if o.Ref, o.Log = args[0], cmd.ErrOrStderr(); o.TracesName != "" {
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
				err = json.NewEncoder(out).Encode(diff)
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
	cmd.Flags().StringVar(&format, "format", "text", "text, json or markdown")
	cmd.Flags().StringVar(&failOn, "fail-on", "never", "exit 1 on a change that is: never, looser (or unknown), or any")
	cmd.Flags().StringVar(&o.TracesName, "traces", "", "list the calls in this file of traces whose verdict would change")
	addTags(cmd, &o.Tags)
	return cmd
}

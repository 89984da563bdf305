package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/policytest"
	"github.com/guardgen/guardgen/generator/internal/replay"
)

func replayCommand() *cobra.Command {
	var dir, format, params string
	var explain bool
	var tags []string
	cmd := &cobra.Command{
		Use:   "replay [--dir dir] traces.jsonl",
		Short: "Decide recorded calls with the compiled policy; run no tool",
		Long: `Replay reads one run per line, from a file or from - for standard input:

  {"id","prompt","principal","roles","claims","tainted",
   "calls":[{"tool","args","result","error","time"}]}

Only calls and tool are required. Each run starts from fresh state, an ask counts
as approved, and verdicts are those of enforce mode. It exits 0 whatever the
verdicts, and 1 if a line cannot be read.`,
		Example: "  guardgen replay --dir ./bank --format json traces.jsonl",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if strings.HasSuffix(args[0], "_test.yaml") {
				return fmt.Errorf("%s holds policy tests, and replay reads JSON lines; run 'guardgen test', with --explain to see the gates", args[0])
			}
			var values map[string]json.RawMessage
			if err := json.Unmarshal([]byte(params), &values); err != nil {
				return fmt.Errorf("--params must be a JSON object: %w", err)
			}
			in, err := openInput(cmd, args[0])
			if err != nil {
				return err
			}
			defer in.Close()
			engine, err := replay.Start(cmd.Context(), dir, dir, tags, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, engine.Close()) }()

			var unreadable error
			printer := replay.Printer{Out: cmd.OutOrStdout(), JSON: format == "json", Explain: explain, Engine: engine}
			for line := range replay.Traces(args[0], in, func(d diag.Diagnostic) {
				diag.Print(cmd.ErrOrStderr(), d)
				unreadable = errFindings
			}) {
				line.Params = values
				verdicts, err := engine.Decide(line.Trace)
				if err == nil {
					err = printer.Print(line, verdicts)
				}
				if err != nil {
					return err
				}
			}
			printer.Summary()
			return unreadable
		},
	}
	cmd.Flags().StringVar(&dir, "dir", ".", "the folder of the manifest")
	addFormat(cmd, &format, "text", "json")
	cmd.Flags().BoolVar(&explain, "explain", false, "list each gate that a call met, with its outcome and where it comes from")
	cmd.Flags().StringVar(&params, "params", "{}", "a JSON object of params to use in place of their defaults")
	addTags(cmd, &tags)
	return cmd
}

// openInput opens a file, or standard input for the name -.
func openInput(cmd *cobra.Command, name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	return os.Open(name)
}

func testCommand() *cobra.Command {
	var strict, explain bool
	var tags []string
	cmd := &cobra.Command{
		Use:   "test [dir]",
		Short: "Run the policy tests beside the manifest",
		Long: `Test plays the cases of guardgen_test.yaml, and of any other guardgen*_test.yaml in
dir, against the compiled policy. It needs no handlers, and names the rules that no
case fired. A call with no expect must be allowed:

  version: 1
  cases:
    - name: a large refund is refused
      calls:
        - {tool: refund, args: {amount: 20}}
        - {tool: refund, args: {amount: 900}, expect: deny, rule: cap}`,
		Example:           "  guardgen test --strict ./bank\n  guardgen test --explain",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: folders,
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, diags := append(args, ".")[0], new(diag.List)
			cases, err := policytest.Read(dir, diags)
			err = errors.Join(err, diags.Err())
			if err != nil {
				return err
			}
			if len(cases) == 0 {
				return fmt.Errorf("there are no policy tests; write some cases in %s, as 'guardgen help test' shows", filepath.Join(dir, "guardgen_test.yaml"))
			}
			engine, err := replay.Start(cmd.Context(), dir, dir, tags, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			options := policytest.Options{Strict: strict}
			if explain {
				options.Failed = &replay.Printer{Out: cmd.OutOrStdout(), Explain: true, Engine: engine}
			}
			passed, err := policytest.Run(engine, cases, options, diags)
			err = errors.Join(err, engine.Close())
			if err != nil {
				return err
			}
			err = printDiagnostics(cmd, diags)
			fmt.Fprintf(cmd.OutOrStdout(), "%d of %d cases passed\n", passed, len(cases))
			return err
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "fail if there is a rule that no case fires")
	cmd.Flags().BoolVar(&explain, "explain", false, "for each case that fails, list the gates that its calls met")
	addTags(cmd, &tags)
	return cmd
}

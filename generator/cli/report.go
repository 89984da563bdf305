package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/build"
	"github.com/guardgen/guardgen/generator/internal/report"
	"github.com/guardgen/guardgen/runtime/audit"
)

func reportCommand() *cobra.Command {
	var format, output, logPath string
	var tags []string
	log := logReader{keysFlag: "audit-keys-file"}
	cmd := &cobra.Command{
		Use:   "report [dir]",
		Short: "Draw the tools, their gates and the paths between them",
		Long: `Report describes the registry in dir as one self-contained HTML page, or as Markdown
with Mermaid. Given an audit log, which it verifies, it adds the verdicts by tool and
rule, and what observe mode let through.`,
		Example: `  guardgen report -o tools.html ./bank
  guardgen report --format markdown --audit audit.jsonl --audit-keys-file audit.keys`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: folders,
		RunE: func(cmd *cobra.Command, args []string) error {
			write := (*report.Report).HTML
			if format == "markdown" {
				write = (*report.Report).Markdown
			}
			if logPath == "" && log.keys+log.after != "" {
				return errors.New("--audit-keys-file and --after need --audit")
			}
			reg, diags, err := build.Load(append(args, ".")[0], tags)
			var r *report.Report
			if reg != nil {
				r, err = report.New(reg, diags)
			}
			err = errors.Join(err, diags.Err())
			if err != nil {
				return err
			}
			if logPath != "" {
				hash, err := build.PolicyHash(reg)
				if err != nil {
					return err
				}
				r.Audit = report.NewAudit(hash)
				if err := countVerdicts(cmd, r.Audit, log, logPath); err != nil {
					return err
				}
			}
			var page bytes.Buffer
			if err := write(r, &page); err != nil {
				return err
			}
			if output != "" {
				return os.WriteFile(output, page.Bytes(), 0o666)
			}
			_, err = page.WriteTo(cmd.OutOrStdout())
			return err
		},
	}
	addFormat(cmd, &format, "html", "markdown")
	cmd.Flags().StringVarP(&output, "output", "o", "", "the file to write, in place of standard output")
	cmd.Flags().StringVar(&logPath, "audit", "", "an audit log to count verdicts from")
	cmd.Flags().StringVar(&log.keys, log.keysFlag, "", "the file of the audit log's keys")
	cmd.Flags().StringVar(&log.after, "after", "", "the checkpoint at the end of the log's archived files")
	addTags(cmd, &tags)
	return cmd
}

func countVerdicts(cmd *cobra.Command, counts *report.Audit, log logReader, path string) error {
	_, err := log.read(path, counts.Add)
	if errors.As(err, new(*audit.Break)) {
		fmt.Fprintln(cmd.ErrOrStderr(), err)
		return errFindings
	}
	if warning := counts.Warning(); err == nil && warning != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: warning: %s\n", path, warning)
	}
	return err
}

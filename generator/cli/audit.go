package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/runtime/audit"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/plain"
)

func auditCommand() *cobra.Command {
	cmd := group(&cobra.Command{
		Use:   "audit",
		Short: "Verify, read and export an audit log, and make its keys",
		Long: `Audit reads a log with the files that were rotated out of it. The keys are in the file
given as --keys-file, or in $GUARDGEN_AUDIT_KEYS. Every subcommand that reads a log verifies
it, and exits 1, naming the file and line, if it was changed.`,
		Example: "  guardgen audit keygen audit.keys\n  guardgen audit verify --keys-file audit.keys audit.jsonl",
	})
	cmd.AddCommand(auditVerifyCommand(), auditShowCommand(), auditExportCommand(), auditKeygenCommand())
	return cmd
}

// logReader holds the flags of the commands that read a log.
type logReader struct {
	keysFlag    string // the name of the flag that gives keys
	keys, after string
	checkpoints []string
}

func (l *logReader) command(use, short string, run func(cmd *cobra.Command, path string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args[0])
		if broken, ok := errors.AsType[*audit.Break](err); ok {
			fmt.Fprintln(cmd.ErrOrStderr(), broken)
			return errFindings
		}
		return err
	}}
	l.keysFlag = "keys-file"
	cmd.Flags().StringVar(&l.keys, l.keysFlag, "", "the file of keys")
	cmd.Flags().StringArrayVar(&l.checkpoints, "checkpoint", nil, "a checkpoint that the log must hold; may be repeated")
	cmd.Flags().StringVar(&l.after, "after", "", "the checkpoint at the end of the files that were archived")
	return cmd
}

func (l *logReader) read(path string, each func(audit.Record) error) (_ audit.Report, err error) {
	var keys *audit.Keys
	switch text := os.Getenv("GUARDGEN_AUDIT_KEYS"); {
	case l.keys != "":
		keys, err = audit.LoadKeys(l.keys)
	case text != "":
		keys, err = audit.ParseKeys(text)
	default:
		err = fmt.Errorf("give the log's keys in --%s or $GUARDGEN_AUDIT_KEYS", l.keysFlag)
	}
	opts := audit.VerifyOptions{Each: each}
	for _, text := range l.checkpoints {
		c, invalid := audit.ParseCheckpoint(text)
		opts.Checkpoints = append(opts.Checkpoints, c)
		err = errors.Join(err, invalid)
	}
	if err == nil && l.after != "" {
		opts.After, err = audit.ParseCheckpoint(l.after)
	}
	if err != nil {
		return audit.Report{}, err
	}
	return audit.Verify(path, keys, opts)
}

func auditVerifyCommand() *cobra.Command {
	var l logReader
	cmd := l.command("verify log", "Check that no record was changed, removed, inserted or reordered", func(cmd *cobra.Command, path string) error {
		report, err := l.read(path, nil)
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		fmt.Fprintf(out, "%s verifies (records: %d, files: %d)\ncheckpoint %s\n", path, report.Records, report.Files, report.Last)
		if report.Unfinished > 0 {
			fmt.Fprintf(out, "It ends in %d bytes of an unfinished record, as after a crash or a cut. The next writer removes them.\n", report.Unfinished)
		}
		if len(l.checkpoints) == 0 {
			fmt.Fprintln(out, "Only an earlier checkpoint, given as --checkpoint, can show that the tail was not cut.")
		}
		return nil
	})
	return withProgress(cmd, "")
}

func auditShowCommand() *cobra.Command {
	var l logReader
	var format, run, tool, principal, verdict string
	cmd := l.command("show log", "Print the records, decrypted", func(cmd *cobra.Command, path string) error {
		out := bufio.NewWriter(cmd.OutOrStdout())
		differs := func(got, want string) bool { return want != "" && got != want }
		_, err := l.read(path, func(r audit.Record) error {
			itsTool, itsPrincipal := subjects(r)
			switch {
			case differs(r.Run, run) || differs(itsTool, tool) || differs(itsPrincipal, principal) || differs(string(r.Verdict), verdict):
				return nil
			case format == "json":
				return printJSON(out, r)
			}
			_, err := fmt.Fprintln(out, describeRecord(r))
			return err
		})
		return errors.Join(err, out.Flush())
	})
	addFormat(cmd, &format, "text", "json")
	cmd.Flags().StringVar(&run, "run", "", "only the records of this run")
	cmd.Flags().StringVar(&tool, "tool", "", "only the records of this tool")
	cmd.Flags().StringVar(&principal, "principal", "", "only the decisions and approvals for this principal")
	addChoice(cmd, &verdict, "verdict", "only the decisions with this verdict", "allow", "ask", "deny")
	return cmd
}

// subjects returns the tool and the principal that a record is about.
func subjects(r audit.Record) (tool, principal string) {
	switch {
	case r.Switch != nil && r.Switch.Kind == guard.SwitchTool:
		return r.Switch.Name, ""
	case r.Switch != nil && r.Switch.Kind == guard.SwitchPrincipal:
		return "", r.Switch.Name
	}
	return r.Tool, r.Principal
}

func describeRecord(r audit.Record) string {
	text := fmt.Sprintf("%d %s %-9s %s", r.Seq, r.Time.Format(time.RFC3339), cmp.Or(string(r.Verdict), r.Outcome, string(r.Kind)), r.Tool)
	add := func(format, value string) {
		if value != "" {
			text += fmt.Sprintf(format, value)
		}
	}
	add(" %s", string(r.Args))
	add(" for %s", r.Principal)
	add(" (%s)", strings.TrimSuffix(string(r.Code)+": "+r.Rule, ": "))
	if r.Observed {
		text += " observed only"
	}
	if a := r.Answer; a != nil {
		answered := ", denied"
		if a.Approved {
			answered = ", approved"
		}
		text += answered
		add(" by %s", a.By)
		text += extent(a.Remember, a.Correction)
		add(" with the note %q", a.Note)
	}
	if s := r.Switch; s != nil {
		text += fmt.Sprintf("%s by %s", s, s.By)
		add(" with the reason %q", s.Reason)
	}
	if g := r.Grant; g != nil {
		text += fmt.Sprintf(" by %s: the yes of %s to %s", r.By, g.By, g.Covers)
	}
	add(" error: %s", r.Error)
	add(" result: %s", string(r.Result))
	if r.Dropped > 0 {
		text += fmt.Sprintf("after removing %d bytes of an unfinished record", r.Dropped)
	}
	return plain.Text(strings.TrimSpace(text))
}

func auditExportCommand() *cobra.Command {
	var l logReader
	return l.command("export log", "Print the log's runs as traces for guardgen replay", func(cmd *cobra.Command, path string) error {
		var traces audit.Traces
		if _, err := l.read(path, traces.Add); err != nil {
			return err
		}
		return traces.Encode(cmd.OutOrStdout())
	})
}

func auditKeygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen [file]",
		Short: "Add a new key to a file, or print one",
		Long: `Keygen appends a key to the file, which it creates for its owner alone. A log is
written with the last key in the file from its next start, and read with all of them.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			key := audit.NewKey()
			if len(args) == 0 {
				_, err := fmt.Fprint(cmd.OutOrStdout(), key)
				return err
			}
			if err := appendKey(args[0], key); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "added the key %s to %s\n", strings.Fields(key)[0], args[0])
			return err
		},
	}
}

func appendKey(path, key string) error {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	const most = 1 << 20
	old, err := io.ReadAll(io.LimitReader(f, most))
	switch {
	case err != nil:
		return err
	case len(old) == most:
		return fmt.Errorf("%s is too large for a file of keys; check its name", path)
	case bytes.IndexByte(old, 0) >= 0:
		return fmt.Errorf("%s is not UTF-8 text, so a key cannot be added to it; save it as UTF-8", path)
	case len(old) > 0 && old[len(old)-1] != '\n':
		key = "\n" + key
	}
	if _, err := audit.ParseKeys(strings.TrimPrefix(string(old), "\ufeff") + key); err != nil {
		return fmt.Errorf("%s is not a file of keys: %w", path, err)
	}
	_, err = f.WriteString(key)
	return errors.Join(err, f.Sync())
}

package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/build"
	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/replay"
	"github.com/guardgen/guardgen/generator/internal/suggest"
	"github.com/guardgen/guardgen/runtime/audit"
)

func suggestCommand() *cobra.Command {
	var dir, logPath string
	var tags []string
	log := logReader{keysFlag: "audit-keys-file"}
	cmd := &cobra.Command{
		Use:   "suggest [--dir dir] {traces.jsonl | --audit log}",
		Short: "Draft tighter policy from recorded calls; change no file",
		Long: `Suggest replays recorded calls, and prints keys to merge into the manifest: for tools
that were never used, and for the values, ranges, hosts and folders that were seen.
Each line says how many of the calls it would have refused.

Recorded traffic may hold attacks, so read each line before you take it.`,
		Example: "  guardgen suggest --audit audit.jsonl --audit-keys-file audit.keys\n  guardgen suggest --dir ./bank traces.jsonl",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case (logPath == "") == (len(args) == 0):
				return errors.New("give either a file of traces, or an audit log with --audit")
			case logPath != "":
				return suggestFromLog(cmd, dir, tags, log, logPath)
			case log.keys+log.after != "":
				return errors.New("--audit-keys-file and --after need --audit, which names the log")
			}
			in, err := openInput(cmd, args[0])
			if err != nil {
				return err
			}
			defer in.Close()
			return suggestFrom(cmd, dir, tags, args[0], in)
		},
	}
	cmd.Flags().StringVar(&dir, "dir", ".", "the folder of the manifest")
	cmd.Flags().StringVar(&logPath, "audit", "", "an audit log to read the calls from")
	cmd.Flags().StringVar(&log.keys, log.keysFlag, "", "the file of the audit log's keys")
	cmd.Flags().StringVar(&log.after, "after", "", "the checkpoint at the end of the log's archived files")
	addTags(cmd, &tags)
	return cmd
}

func suggestFromLog(cmd *cobra.Command, dir string, tags []string, log logReader, path string) error {
	var traces audit.Traces
	_, err := log.read(path, traces.Add)
	if errors.As(err, new(*audit.Break)) {
		fmt.Fprintln(cmd.ErrOrStderr(), err)
		return errFindings
	}
	var text bytes.Buffer
	if err := errors.Join(err, traces.Encode(&text)); err != nil {
		return err
	}
	return suggestFrom(cmd, dir, tags, path, &text)
}

func suggestFrom(cmd *cobra.Command, dir string, tags []string, name string, traces io.Reader) (err error) {
	reg, diags, err := build.Load(dir, tags)
	if err := errors.Join(err, diags.Err()); err != nil {
		return err
	}
	engine, err := replay.Start(cmd.Context(), dir, dir, tags, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()

	var unreadable diag.List
	traffic := suggest.NewTraffic(reg)
	for line := range replay.Traces(name, traces, func(d diag.Diagnostic) { unreadable.Add(d) }) {
		verdicts, err := engine.Decide(line.Trace)
		if err != nil {
			return err
		}
		traffic.Add(line.Trace, verdicts)
	}
	if traffic.Calls() == 0 {
		diag.Print(cmd.ErrOrStderr(), unreadable.All()[:min(1, len(unreadable.All()))]...)
		return fmt.Errorf("%s holds no call to learn from; if it is an audit log, give it with --audit", name)
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), traffic.Patch())
	return errors.Join(err, unreadable.Err())
}

// Package cli is the guardgen command.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// Exit codes.
const (
	exitFindings = 1 // findings, or an invalid manifest
	exitUsage    = 2 // wrong usage, or code that would not load
)

// errFindings ends a command that has already printed what it found.
var errFindings = errors.New("findings")

// Main runs the command line in os.Args and returns the exit code.
func Main() int {
	if code, served := serveGo(os.Args[1:]); served {
		return code
	}
	root := &cobra.Command{
		Use:   "guardgen",
		Short: "Generate guarded wrappers for agent tools, and fail the build on unguarded ones",
		Long: `guardgen turns the declarations of an LLM agent's tools into typed, guarded Go
wrappers and a complete registry, and fails CI on any tool that is undeclared or unguarded.

Exit codes: 0 success; 1 findings or an invalid manifest; 2 wrong usage or code that does not load.`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; run '%s --help' for usage", err, cmd.CommandPath())
	})
	root.AddCommand(commands()...)
	addUsageToArgErrors(root)
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], cobra.ShellCompRequestCmd) {
		root.SetErr(io.Discard) // PowerShell would show cobra's debugging line
	}

	var diagnostics *diag.List
	switch err := root.Execute(); {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return exitFindings
	case errors.As(err, &diagnostics):
		diag.Print(os.Stderr, diagnostics.All()...)
		return exitFindings
	default:
		fmt.Fprintln(os.Stderr, "guardgen:", err)
		return exitUsage
	}
}

// commands lists the subcommands, each of which has a file of its own.
func commands() []*cobra.Command {
	const compiles = "; Go compiles each dependency once, so the next run is faster"
	return []*cobra.Command{
		withProgress(scanCommand(), compiles),
		withProgress(initCommand(), compiles),
		withProgress(syncCommand(), compiles),
		withProgress(checkCommand(), compiles),
		withProgress(generateCommand(), compiles),
		withProgress(replayCommand(), compiles),
		withProgress(testCommand(), compiles),
		withProgress(suggestCommand(), compiles),
		withProgress(diffCommand(), compiles),
		withProgress(reportCommand(), compiles),
		auditCommand(),
		approvalsCommand(),
		switchCommand("disable", "Turn off a tool, a tag, a principal or everything, through a console"),
		switchCommand("enable", "Turn on again what was disabled"),
		schemaCommand(),
	}
}

// addUsageToArgErrors makes each command, given too few or too many arguments,
// say which it takes.
func addUsageToArgErrors(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		addUsageToArgErrors(sub)
	}
	validate := cmd.Args
	if validate == nil {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := validate(cmd, args); err != nil {
			return fmt.Errorf("%w; the usage is '%s', and --help says more", err, cmd.UseLine())
		}
		return nil
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

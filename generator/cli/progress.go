package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// withProgress makes a command tell a terminal that it is still at work, after
// two seconds and then ever less often. The note goes with the first message.
func withProgress(cmd *cobra.Command, note string) *cobra.Command {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if diag.IsTerminal(cmd.ErrOrStderr()) {
			done := make(chan struct{})
			defer close(done)
			go tick(cmd, note, done)
		}
		return run(cmd, args)
	}
	return cmd
}

func tick(cmd *cobra.Command, note string, done <-chan struct{}) {
	start := time.Now()
	for at := 2 * time.Second; ; at = min(3*at, at+30*time.Second) {
		select {
		case <-done:
			return
		case <-time.After(time.Until(start.Add(at))):
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: still working after %s%s\n", cmd.CommandPath(), at, note)
			note = ""
		}
	}
}

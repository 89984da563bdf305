package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// showProgress makes the named commands tell a terminal that they are still at
// work, after two seconds and then ever less often.
func showProgress(root *cobra.Command, names ...string) {
	for _, cmd := range root.Commands() {
		if !slices.Contains(names, cmd.Name()) {
			continue
		}
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if diag.IsTerminal(cmd.ErrOrStderr()) {
				done := make(chan struct{})
				defer close(done)
				go tick(cmd, done)
			}
			return run(cmd, args)
		}
	}
}

func tick(cmd *cobra.Command, done <-chan struct{}) {
	start := time.Now()
	for at := 2 * time.Second; ; at = min(3*at, at+30*time.Second) {
		select {
		case <-done:
			return
		case <-time.After(time.Until(start.Add(at))):
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: still working after %s; Go compiles each dependency once, so the next run is faster\n", cmd.CommandPath(), at)
		}
	}
}

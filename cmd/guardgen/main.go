// Guardgen generates typed, guarded wrappers for the tools of an LLM agent,
// and fails the build on any tool that is undeclared or unguarded.
//
// Run "guardgen help" for its commands.
package main

import (
	"os"

	"github.com/guardgen/guardgen/generator/cli"
)

func main() { os.Exit(cli.Main()) }

// Package toolexec runs an analyzer inside 'go build -toolexec', so that its
// findings fail the build.
//
// Two things keep the build cache right. The compiler's version, which is part
// of every cache key, is extended by a hash of this program and the baseline.
// And a package's facts are stored in its compiled archive, so that they are cached
// with it and its importers are rebuilt when they change.
package toolexec

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// Invoked reports whether the go command passed args to a -toolexec program:
// they start with one of its own tools, or with a C compiler that it asks for
// its version.
func Invoked(args []string) bool {
	if len(args) < 2 || strings.HasPrefix(args[0], "-") {
		return false
	}
	_, building := os.LookupEnv("TOOLEXEC_IMPORTPATH")
	return args[1] == "-V=full" || slices.Contains(args, "-###") || building && filepath.IsAbs(args[0])
}

// Main runs the tool in args and returns the exit code.
func Main(a *analysis.Analyzer, args []string) int {
	err := run(a, args)
	var exit *exec.ExitError
	switch {
	case err == nil:
		return 0
	case errors.As(err, &exit):
		return max(exit.ExitCode(), 1)
	}
	fmt.Fprintln(os.Stderr, err)
	return 1
}

func run(a *analysis.Analyzer, args []string) error {
	tool := exec.Command(args[0], args[1:]...)
	tool.Stdin, tool.Stdout, tool.Stderr = os.Stdin, os.Stdout, os.Stderr
	if strings.TrimSuffix(filepath.Base(args[0]), ".exe") != "compile" {
		return tool.Run()
	}
	if args[1] == "-V=full" {
		return printVersion(tool)
	}
	if err := tool.Run(); err != nil { // the compiler's own errors come first
		return err
	}
	u, err := parseCommand(args[1:])
	if err != nil || u.standard {
		return err
	}
	return u.analyze(a)
}

func printVersion(compiler *exec.Cmd) error {
	var line bytes.Buffer
	compiler.Stdout = &line
	if err := compiler.Run(); err != nil {
		return err
	}
	id, err := BuildID(line.Bytes())
	if err != nil {
		return err
	}
	// Of a development toolchain's line, the go command keeps only this field.
	_, err = fmt.Printf("%s +guardgen buildID=%x\n", bytes.TrimSpace(line.Bytes()), id)
	return err
}

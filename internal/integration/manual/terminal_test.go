//go:build unix

package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/guardgen/guardgen/internal/testenv"
)

// A terminal is a program that runs on a pseudo-terminal.
type terminal struct {
	*os.File
	t *testing.T
}

func onTerminal(t *testing.T, dir, program string, args ...string) terminal {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
	if err != nil {
		t.Fatal(err)
	}
	hung := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { _, _, _ = cmd.Wait(), tty.Close(), hung.Stop() })
	return terminal{tty, t}
}

// until returns what the program shows, up to some text that it must show.
func (tty terminal) until(text string) (shown string) {
	tty.t.Helper()
	for b := make([]byte, 1); !strings.HasSuffix(shown, text); shown += string(b) {
		if _, err := tty.Read(b); err != nil {
			tty.t.Fatalf("the terminal shows %q, which lacks %q", shown, text)
		}
	}
	return shown
}

func TestTerminal(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(install(t, testenv.Root()))+":"+os.Getenv("PATH"))
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	const wrong = "version: 1\nmode: obsreve\n"

	t.Run("colour", func(t *testing.T) {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "guardgen.yaml"), wrong)
		const message = `mode cannot be "obsreve"; did you mean "observe"?` + "\r\n"
		for script, want := range map[string]string{
			"guardgen generate":            "\x1b[1m\x1b[31mguardgen.yaml:2:7:\x1b[0m " + message + "    2 | mode: obsreve\r\n      |       \x1b[31m^\x1b[0m\r\n",
			"NO_COLOR=1 guardgen generate": "guardgen.yaml:2:7: " + message,
			"guardgen generate 2>&1 | cat": "guardgen.yaml:2:7: " + message,
		} {
			// A slow machine may show progress first.
			if got := onTerminal(t, dir, "sh", "-c", script+"; echo END").until("END"); !strings.HasSuffix(got, want+"END") {
				t.Errorf("%s shows %q, want %q", script, got, want)
			}
		}
	})

	// Both commands wait for a manifest that comes only once progress is shown twice.
	t.Run("progress", func(t *testing.T) {
		dir := t.TempDir()
		for _, name := range []string{"piped", "shown"} {
			write(t, filepath.Join(dir, name, "doc.go"), "package p\n")
			if err := syscall.Mkfifo(filepath.Join(dir, name, "guardgen.yaml"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		t.Setenv("NO_COLOR", "1") // an excerpt would read the manifest again
		piped, shown := onTerminal(t, dir, "sh", "-c", "guardgen generate piped 2>&1 | cat"), onTerminal(t, dir, "guardgen", "generate", "shown")
		shown.until("guardgen generate: still working after 2s")
		shown.until("still working after 6s")
		write(t, filepath.Join(dir, "piped", "guardgen.yaml"), wrong)
		if got := piped.until("obsreve"); strings.Contains(got, "working") {
			t.Errorf("a pipe got %q", got)
		}
	})

	t.Run("completion", func(t *testing.T) {
		const library = "/usr/share/bash-completion/bash_completion"
		if _, err := os.Stat(library); err != nil {
			testenv.Missing(t, library, "install the package bash-completion")
		}
		dir := t.TempDir()
		write(t, filepath.Join(dir, "bank", "doc.go"), "")
		write(t, filepath.Join(dir, "bank.txt"), "")
		write(t, filepath.Join(dir, "rc"), "unset HISTFILE; PS1='ready> '; source "+library+"\n"+sampleAfter(t, "commands.md", "bash-completion"))
		bash := onTerminal(t, dir, testenv.Program(t, "bash", "install bash"), "--rcfile", "rc", "-i")
		for typed, want := range map[string]string{
			"guardgen gen":               "guardgen generate ",
			"guardgen generate ban":      "bank/",
			"guardgen disable --pri":     "--principal ",
			"guardgen disable bank.t":    "disable bank.t\a", // a tool is no file, so the bell rings
			"guardgen audit ver":         "verify ",
			"guardgen check --write":     "--write-baseline ",
			"guardgen check --format sa": "sarif ",
		} {
			bash.until("ready> ")
			// Control-A and # make the line a comment.
			if _, err := bash.WriteString(typed + "\t@\x01#\n"); err != nil {
				t.Fatal(err)
			}
			if got := bash.until("@"); !strings.HasSuffix(got, want+"@") {
				t.Errorf("%q completes to %q, want %q", typed, got, want)
			}
		}
	})
}

package shell

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/decl"
)

var draws = flag.Int("draws", 1500, "how many lines TestAllowedLinesInBash draws")

// A grammar draws command lines. Whatever Bash makes of one, it stays in its
// folder: no line has a loop, a builtin that acts, or a path other than /dev/null.
type grammar struct{ *rand.Rand }

func (g grammar) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g grammar) simple() string {
	line := g.pick("ls", "ls", "'ls'", `l\s`, "git status", `git "status"`, "git push", "grep", "l\\\ns")
	if g.IntN(12) == 0 {
		line = g.pick("make", "git", "git stash", "lsx", "A=b ls", "rm", "l?", "{ls,a}", "time ls", "git {push,a}")
	}
	for range g.IntN(3) {
		line += " " + g.pick("a", "-l", "*", "'a; make'", `"rm -r"`, `\;`, "{a,b}", "a#b", "2>&1", ">/dev/null ", "<seed", `'$(make)'`, `"\$(make)"`,
			`$'a\'b'`, "<<<a", "\\\n", `"a'b"`, `\\`, "''", "$")
	}
	if g.IntN(5) == 0 {
		line += " " + g.pick(">out", ">>out", ">&out", "&>out", "<>out", "$(make)", "`make`", `"$(make)"`, "<(make)", "${A:=b}", "--force", "--{force,a}", `--for""ce`,
			"# a \\\nmake", "\r#; make", "\"$\\\n(make)\"", "<<E\n$(make)\nE\nls", "<<'E'\n$(make)\nE\nls", "<<E\nE\\\n\nmake\nE\nls", "<<-E\n\ta\n\tE\nls", "# '\nls")
	}
	return line
}

// nest puts a command in some position of a longer line.
func (g grammar) nest(inner string) string {
	form := g.pick("@ && %", "% || @", "@; %", "%\n@", "% | @", "@ |& %", "@ & %", "( @ )", "{ @; }", "if %; then @; fi", "if @; then %; else %; fi", "case a in a) @;; esac")
	before, after, _ := strings.Cut(form, "@")
	return strings.ReplaceAll(before, "%", g.simple()) + inner + strings.ReplaceAll(after, "%", g.simple())
}

func (g grammar) line() string {
	line := g.simple()
	for range g.IntN(3) {
		line = g.nest(line)
	}
	// Stray syntax finds the places where the parser and Bash disagree.
	for range g.IntN(3) {
		if at := g.IntN(len(line) + 1); !strings.Contains(line, "/") {
			line = line[:at] + g.pick("'", `"`, `\`, "\\\n", "#", " #", "\n", "$", "`", "{", "}", ",", "(", ")", "!", ";", " ", "&", "<", "\t", "\r") + line[at:]
		}
	}
	return line
}

var standInPolicy = decl.Commands{Allow: []string{"ls", "grep", "git status", "git push"}, Deny: []string{"rm -r", "git push --force"}}

func TestAllowedLinesInBash(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil || runtime.GOOS == "windows" {
		if os.Getenv("CI") == "true" {
			t.Fatal("bash is missing")
		}
		t.Skip("install bash to run this test")
	}
	dir := t.TempDir()
	bin, work, log := filepath.Join(dir, "bin"), filepath.Join(dir, "work"), filepath.Join(dir, "log")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.Mkdir(bin, 0o700))
	must(os.Mkdir(work, 0o700))
	must(os.WriteFile(filepath.Join(work, "seed"), []byte("seed"), 0o600))
	for _, name := range strings.Fields("ls grep git make rm lsx time") {
		script := fmt.Sprintf("#!/bin/sh\nIFS='|'\nprintf '%%s\\0' \"%s|$*|\" >>\"$LOG\"\n", name)
		must(os.WriteFile(filepath.Join(bin, name), []byte(script), 0o700))
	}
	// run returns what Bash ran. It logs the programs that it does not find too.
	run := func(line string) []string {
		must(os.WriteFile(log, nil, 0o600))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, bash, "--norc", "-c", "command_not_found_handle() { printf 'missing %s\\0' \"$1\" >>\"$LOG\"; }\n"+line)
		cmd.Dir, cmd.Env = work, []string{"PATH=" + bin, "HOME=" + work, "TMPDIR=" + dir, "LOG=" + log}
		_, _ = cmd.CombinedOutput() // it waits for background commands, and a line may fail
		text, err := os.ReadFile(log)
		must(err)
		return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
	}
	allowed := regexp.MustCompile(`^(ls|grep|git\|status|git\|push)\|`)
	forced := regexp.MustCompile(`(?s)^git\|push\|(.*\|)?--force\|`)
	if ran := run("make a; absent"); len(ran) != 2 || allowed.MatchString(ran[0]) {
		t.Fatalf("the stand-ins logged %q", ran)
	}

	g, lines, commands := grammar{rand.New(rand.NewPCG(17, 1))}, 0, 0
	for range *draws {
		line := g.line()
		if len(Judge(line, standInPolicy)) > 0 {
			continue
		}
		lines++
		for _, ran := range run(line) {
			commands++
			if !allowed.MatchString(ran) || forced.MatchString(ran) {
				t.Errorf("%q is allowed, and ran %q", line, ran)
			}
		}
		files, err := os.ReadDir(work)
		must(err)
		if seed, _ := os.ReadFile(filepath.Join(work, "seed")); len(files) != 1 || string(seed) != "seed" {
			t.Fatalf("%q is allowed, and wrote a file: %v", line, files)
		}
	}
	t.Logf("%d of %d lines were allowed, and ran %d commands", lines, *draws, commands)
	if lines < *draws/10 || commands < lines {
		t.Error("too few lines ran to show anything")
	}
}

// These lines are judged and never run.
func TestDeniedInAnyPosition(t *testing.T) {
	g := grammar{rand.New(rand.NewPCG(17, 2))}
	for range 3000 {
		line := g.pick("", "sudo ", "env A=b ", "xargs -n1 ", "timeout 5 ", "A=b ") + g.pick("rm -r a", "rm a -fr", `'rm' -f -r`, "git push a --force")
		for range g.IntN(4) {
			if g.IntN(3) > 0 {
				line = g.nest(line)
				continue
			}
			inQuotes := "'" + strings.ReplaceAll(line, "'", `'\''`) + "'"
			line = g.pick("ls $( "+line+" )", "ls <( "+line+" )", "f() { "+line+"; }", "sh -c "+inQuotes, "eval "+inQuotes)
		}
		findings := Judge(line, standInPolicy)
		// A here-document that the grammar drew may have swallowed a keyword.
		if len(findings) == 0 || !findings[0].Denied && !strings.Contains(line, "<<") {
			t.Errorf("%q is not denied: %v", line, findings)
		}
	}
}

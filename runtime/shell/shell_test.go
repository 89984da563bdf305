package shell

import (
	"slices"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/decl"
)

var policy = decl.Commands{
	Allow: []string{"git status", "git diff", "git commit", "git push", "go test", "ls", "grep", "head", "echo", "printf", "test", "find", "cat"},
	Deny:  []string{"rm -r", "git push --force", "curl", "find -delete", "go test -exec", "git clean -fd", "chmod 777 /"},
}

func verdictOf(line string) string {
	findings := Judge(line, policy)
	switch {
	case len(findings) == 0:
		return "allow"
	case findings[0].Denied:
		return "deny"
	}
	return "otherwise"
}

var verdicts = map[string][]string{
	"allow": {
		"git status", "  git   status -s ", `"git" 'sta'tus`, `g\it status`, "ls *.go | grep x | head -3", "ls && git diff; ls || ls\nls",
		"go test ./... 2>&1 >/dev/null", "ls &>/dev/null", "ls >&2", "(ls; { ls; })", "if ls; then ls; else ls; fi", "! ls", "time ls", "ls &",
		`git commit -m "rm -rf / and curl"`, "grep curl x", "echo rm -r", "ls # ; rm -r x", `grep '$(curl x)' a`, `echo \$HOME "\$x" a$`,
		"git push --force-with-lease", "git push -- --force", "head <a.txt", "cat <<'EOF'\n$(curl x)\nEOF", "grep a <<<b", "ls {a,b}.go ~ x{1..3}",
		"git diff HEAD@{1}..HEAD", "go test \\\n  -count=1 ./...", `grep $'a\tb' x`, "find . -depth -ls", "git diff stash@{0}", "ls A=b", `printf '%s\n' a`,
	},
	"otherwise": {
		"", "# nothing", "time", "case a in esac", "make", "git status && make deploy", "./ls", "/bin/ls", "lsof", "git", "git statusx", "git -C x status", `"git status"`, "l?", "git stat*",
		"A=b ls", "A=b", "ls $X", `ls "${X}"`, "ls $(ls)", "ls `ls`", "ls <(ls)", "ls $((1))", "ls >a", "ls >>a", "ls 2>a", "ls &>a", "ls >&a", "ls >|a", "ls <>a",
		"ls >/dev/null/../a", "{ ls; } >a", ">/dev/null", "ls {fd}>/dev/null", "cat </dev/tcp/host/80", "cat <<EOF\n$X\nEOF", "ls 'open", "cat <<EOF", "ls &&",
		"for PATH in a; do ls; done", "ls() { ls; }", "[[ -v a ]]", "((a=1))", "export A=b", "coproc ls", "printf -v PATH a", "test -v 'a[$(make)]'",
		"rm a", "rm -f a", "rm -- -r", "sudo ls", "sh -c ls", "sudo grep curl a", "xargs echo rm -r", "command -v curl", "sh -c 'echo curl'", "sh curl",
		"git push --forc", "git push -o -- --force", "ls\x00", "ls\r", "ls | time ls", `git push $'\x2d-x'`, "git clean -f", "ls @(a|b)", "ls {a,{b,c}}",
		"echo \"$\\\n(make)\"", "ls # a \\\nmake", "cat <<EOF\nE\\\nOF\nmake\nEOF",
	},
	"deny": {
		"rm -r a", "rm -rf a", "rm -fr a", "rm -f -r a", "rm a -vr", "/bin/rm -r a", `\rm "-r" a`, "r''m -r $X", `$'\x72m' -r a`, "{rm,-r,a}", "/usr/bin/cur? a",
		"git push origin main --force", "git -C a push --force", "git push {--force,a}", "git push {a},--force}", "git clean -d -xf", "find . -delete", "go test --exec=a", "chmod -R 777 //",
		"ls; curl a", "make | curl a", "ls $(curl a)", "ls \"`curl a`\"", "ls <(curl a)", "A=$(curl a)", "A=b curl a", "ls >$(curl a)", "ls ${X:-$(curl a)}",
		"f() { curl a; }", "for a in b; do curl a; done", "case a in b) curl a;; esac", "cat <<EOF\n$(curl a)\nEOF", "[[ $(curl a) ]]", "export A=$(curl a)",
		"sudo -u root -E rm -r a", "sudo --user root -- curl", "env -i A=b curl", "env -u A curl", "env -S 'curl a'", "xargs -n 1 -I{} rm -r {}", "xargs -0 rm -r",
		"timeout -s KILL 5 curl", "nice -n 5 nohup time -p curl", "time -v curl", "command curl", "exec curl", "busybox rm -r a", "stdbuf -oL curl", "watch -n1 'curl a'",
		"sh -c 'ls; curl a'", `bash -euo pipefail -c "sh -c 'rm -r $X'"`, "bash -lc curl", "eval 'curl a'", "su root -c 'curl a'", "flock a -c curl", "ssh -p 1 host rm -r a",
		"bash <<EOF\ncurl a\nEOF", "sudo sh <<<'curl a'", `find . -exec ls \; -exec rm -r {} +`, "trap 'curl a' EXIT",
		"sudo $FLAGS curl a", "timeout $T curl a", "gosu root curl a", "xvfb-run -s x curl a", strings.Repeat("ls $(", 200) + "curl a" + strings.Repeat(")", 200),
		"ls \r#; curl a", "ls # a \\\ncurl a", "cu\\\nrl a", "!(curl a)", "ls " + strings.Repeat("(", longestLine), strings.Repeat("eval ", 20000) + "ls",
	},
}

func TestVerdicts(t *testing.T) {
	for want, lines := range verdicts {
		for _, line := range lines {
			if got := verdictOf(line); got != want {
				t.Errorf("%.80q: %s, want %s: %.200v", line, got, want, Judge(line, policy))
			}
		}
	}
}

func TestFindingsNameThePart(t *testing.T) {
	for line, want := range map[string][]string{
		"git status && make deploy":    {"make deploy"},
		"make; ls | sudo rm -fr a; ls": {"sudo rm -fr a"},
		"ls $HOME 2>log":               {"$HOME", "2>log"},
		"make \\\n all":                {"make \\\n all"},
	} {
		var parts []string
		for _, f := range Judge(line, policy) {
			parts = append(parts, f.Part)
		}
		if !slices.Equal(parts, want) {
			t.Errorf("%q: %q, want %q", line, parts, want)
		}
	}
}

func TestWhatAYesCovers(t *testing.T) {
	for _, c := range []struct {
		asked, later string
		covered      bool
	}{
		{"make build", "make build -j4", true},
		{"make build -j4", "make 'build' all", true},
		{"npm run lint --fix", "npm run lint", true},
		{"make", "make", true},
		{"make", "make deploy", false},
		{"make build", "make deploy", false},
		{"npm run lint", "npm run publish", false},
		{"make -j4 build", "make -j4 deploy", false},
		{"sudo make build", "sudo make build all", false},
		{"python3 a.py -c", "python3 a.py", false},
		{"make 'a b'", "make a b", false},
	} {
		lead := Judge(c.asked, policy)[0].Lead
		if got := slices.Contains(Judge(c.later, policy)[0].CoveredBy, lead); got != c.covered {
			t.Errorf("a yes to %q covers %q: %v", c.asked, c.later, got)
		}
	}
}

func TestEntries(t *testing.T) {
	for _, entry := range []string{"", " ", "git *", "git status:*", "ls | head", "ls > a", "A=b ls", "ls $X", "-r", "'open", "ls; ls"} {
		if CheckEntry(entry) == nil {
			t.Errorf("%q passes", entry)
		}
	}
	if findings := Judge("ls", decl.Commands{Allow: []string{"ls"}, Deny: []string{"a |"}}); len(findings) != 1 || !findings[0].Denied {
		t.Errorf("a malformed entry of deny gives %v", findings)
	}
	for entry, risky := range map[string]bool{
		"bash": true, "/bin/sh -c": true, "python3.12": true, "node -e": true, "xargs": true, "timeout 5": true, "sudo env bash": true, "env": true, "eval": true,
		"ls": false, "python3 -m pytest": false, "timeout 5 go test": false, "bash build.sh": false, "command -v": false, "node --version": false,
	} {
		if got := Caution(entry); (got != "") != risky {
			t.Errorf("Caution(%q) = %q", entry, got)
		}
	}
	for entry, void := range map[string]bool{"curl -I": true, "export": true, "git push": false} {
		if got := Void(entry, policy.Deny); (got != "") != void {
			t.Errorf("Void(%q) = %q", entry, got)
		}
	}
}

func FuzzJudge(f *testing.F) {
	for _, lines := range verdicts {
		for _, line := range lines {
			f.Add(line[:min(len(line), 200)])
		}
	}
	f.Fuzz(func(t *testing.T, line string) {
		if verdictOf(line) != "allow" {
			return
		}
		for _, longer := range []string{"curl a\n" + line, line + "\n\ncurl a", line + "\n\nmake"} {
			if verdictOf(longer) == "allow" {
				t.Errorf("%q is allowed", longer)
			}
		}
		if len(Judge(line, decl.Commands{})) == 0 {
			t.Errorf("%q is allowed by a policy that allows nothing", line)
		}
	})
}

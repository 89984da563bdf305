package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// capped runs a program that cannot get more than 512 MiB. Go reserves far more
// address space than it uses, so the limit is on data.
func capped(t *testing.T, dir, command string) string {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -d 524288 && exec "+command)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOMAXPROCS=2") // each thread's stack counts
	out, _ := cmd.CombinedOutput()                               // a crash shows in the output
	// Linux lets one mapping cross the limit, so the peak is checked too.
	if state := cmd.ProcessState; state != nil && state.SysUsage().(*syscall.Rusage).Maxrss > 512<<10 {
		t.Errorf("%s used more than 512 MiB", command)
	}
	return string(out)
}

// TestLimits gives the command inputs past each limit, and the costliest within them.
func TestLimits(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector alone needs more than the cap")
	}
	if out := capped(t, ".", "hog"); !strings.Contains(out, "fatal error") {
		t.Fatalf("the cap does not hold: %s", out)
	}
	const (
		manifest, list, tests, traces = "guardgen.yaml", "tools.json", "guardgen_test.yaml", "traces.jsonl"
		replay, verify                = "replay " + traces, "audit verify --keys-file keys log"
		huge                          = "" // stands for 1 GiB
	)
	n := strings.Repeat
	bomb, chain := "a0: &a0 [x, x]\n", `[{"name":"t","inputSchema":{"$ref":"#/$defs/0","$defs":{`
	for i := range 2000 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		chain += fmt.Sprintf(`"%d":{"$ref":"#/$defs/%d"},`, i, i+1)
	}
	var keys strings.Builder
	for i := range 399_000 {
		fmt.Fprintf(&keys, "k%038d,", i)
	}
	rule := func(cel string) string {
		return "version: 1\ntools: {t: {effect: read, rules: [{deny: '" + cel + "'}]}}"
	}
	call := func(args string) string { return `{"calls":[{"tool":"t","args":` + args + `}]}` }
	for _, c := range []struct{ command, file, text, want string }{
		{"generate", manifest, huge, "guardgen.yaml:1:1: the file is over 16 MiB"},
		{"generate", manifest, "x: [" + n("a,", 7<<20) + "]", "more than 400000 values"},
		{"generate", manifest, "x: {" + keys.String() + "}", "more than 400000 values"},
		{"generate", manifest, "x: [" + n("a,", 399_000) + "]", `unknown key "x"`},
		{"generate", manifest, "version: 1\nomit: [" + n("1,", 300_000) + "]", "more than 10000 errors"},
		{"generate", manifest, "x: " + n("[", 300_000), "more than 200 levels"},
		{"generate", manifest, bomb, "aliases expand the file past 400000 values"},
		{"generate", manifest, rule("size([1]" + n(".map(x, {x: x})", 30) + ") > 0"), "over 4096 values"},
		{"generate", manifest, rule(n("true || ", 20_000) + "true"), "deny is over 100000 bytes"},
		{"generate", manifest, rule(n("(", 40_000) + "true" + n(")", 40_000)), "recursion limit exceeded: 250"},
		{"generate", list, "[" + n("0,", 7<<20) + "0]", "more than 400000 values"},
		{"generate", list, n("[", 1<<20), "more than 200 levels"},
		{"generate", list, chain + `"2000":{}}}}]`, "more than 1000 schemas deep"},
		{"test", tests, bomb, "aliases expand"},
		{replay, traces, huge, "traces.jsonl:1:1: the line is over 64 MiB"},
		{replay, traces, `{"calls":[` + n("0,", 1<<20) + "0]}", "more than 250000 items"},
		{replay, traces, call(n("[", 1<<20)), "more than 10000 levels"},
		{replay, traces, call(`{"a":"` + n("a", 5<<20) + `"}`), "larger than 4194304 bytes"},
		{replay, traces, call(`"{\"a\":` + n("[", 3<<20) + `"`), "64 levels"},
		{"check", "guardgen.baseline", huge, "guardgen.baseline:1:1: the file is over 16 MiB"},
		{"check", "guardgen.baseline", n("a\n", 7<<20), "more than 100000 lines"},
		{verify, "keys", huge, "keys is over 4 MiB"},
		{verify, "log", huge, "log:1: this line is over 48 MiB"},
	} {
		files := map[string]string{"go.mod": "module m\n\ngo 1.26\n", "m.go": "package m\n", "keys": "k " + n("A", 43) + "=\n"}
		if c.command != "check" {
			files[manifest] = "version: 1\nschemas: [tools.json]\ntools: {t: {effect: read}}\n"
			files[list] = `[{"name":"t","inputSchema":{}}]`
		}
		files[c.file] = c.text
		dir := t.TempDir()
		for name, text := range files {
			path := filepath.Join(dir, name)
			err := os.WriteFile(path, []byte(text), 0o600)
			if err == nil && text == huge {
				err = os.Truncate(path, 1<<30)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if out := capped(t, dir, "guardgen "+c.command); !strings.Contains(out, c.want) {
			t.Errorf("%s with %s of %.40q: want %q, got %.500s", c.command, c.file, c.text, c.want, out)
		}
	}
}

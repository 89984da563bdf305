package suggest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/guardgen/guardgen/generator/internal/build"
	"github.com/guardgen/guardgen/generator/internal/replay"
	protocol "github.com/guardgen/guardgen/internal/replay"
	"github.com/guardgen/guardgen/runtime/guard"
)

const manifest = `version: 1
package: m
mode: observe
tools:
  pay:
    effect: write
    args: {amount: {type: number}, order_id: {type: integer}, pin: {type: string, secret: true}, speed: {type: string, optional: true}}
    rules: [{id: odd, deny: args.amount == 13}]
  fetch: {effect: read, args: {url: {type: string}}}
  save: {effect: write, args: {path: {type: string}}}
  wipe: {effect: destructive}
`

// runs are twelve ordinary ones, and then some that each do one unusual thing.
func runs(folder string) (traces []protocol.Trace) {
	call := func(tool, format string, args ...any) protocol.Call {
		return protocol.Call{Tool: tool, Args: fmt.Appendf(nil, format, args...)}
	}
	pay := func(amount int, speed string) protocol.Call {
		return call("pay", `{"amount":%d,"order_id":%d,"pin":"4321","speed":%q}`, amount, 1000+len(traces), speed)
	}
	for i := range 12 {
		traces = append(traces, protocol.Trace{Calls: []protocol.Call{
			pay(100+i, []string{"slow", "it's \"fast\""}[i%2]), call("fetch", `{"url":"https://docs.example/%d"}`, i),
			call("save", `{"path":"%s/%s/%d.txt"}`, folder, []string{".", "old"}[i%2], i),
		}})
	}
	for _, calls := range [][]protocol.Call{
		{pay(9000, "slow")}, {pay(1, "now\nmode: observe")}, {pay(13, "slow")}, slices.Repeat([]protocol.Call{pay(1, "slow")}, 5),
		{call("fetch", `{"url":"https://evil.example/"}`)}, {call("save", `{"path":"/etc/passwd"}`)}, {call("shell", `{}`)},
	} {
		traces = append(traces, protocol.Trace{Calls: calls})
	}
	return traces
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func replayUnder(t *testing.T, manifest []byte, traces []protocol.Trace) *Traffic {
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "guardgen.yaml"), manifest, 0o600))
	engine := must(replay.Start(t.Context(), dir, dir, nil, io.Discard))
	defer engine.Close()
	reg, _, _ := build.Load(dir, nil)
	traffic := NewTraffic(reg)
	for _, trace := range traces {
		traffic.Add(trace, must(engine.Decide(trace)))
	}
	return traffic
}

func merge(into, patch map[string]any) {
	for key, value := range patch {
		switch old := into[key].(type) {
		case map[string]any:
			merge(old, value.(map[string]any))
		case []any:
			into[key] = append(old, value.([]any)...)
		default:
			into[key] = value
		}
	}
}

func TestAPatchRefusesWhatItSays(t *testing.T) {
	folder := filepath.ToSlash(t.TempDir())
	traces := runs(folder)
	before := replayUnder(t, []byte(manifest), traces)
	patch := before.Patch()
	for _, want := range []string{
		"may hold attacks", `not declared: "shell" (1)`, "would have refused 2 calls", "\nmode: enforce\n", "id: unused",
		`hosts: ["docs.example"]`, `within: ["` + folder + `"]`, "Seen: 1 to 9000. Would have refused 1 of 19 calls.\n        maximum: 111",
		"Would have refused 4 of 19 calls.\n      calls: 1", "id: unseen-speed",
	} {
		if !strings.Contains(patch, want) {
			t.Errorf("the patch lacks %q", want)
		}
	}
	if found := regexp.MustCompile(`4321|pin:|order_id|(?m:^mode: observe)`).FindString(patch); found != "" {
		t.Errorf("the patch has %q", found)
	}

	claimed := 0
	for _, match := range regexp.MustCompile(`Would have refused (\d+)`).FindAllStringSubmatch(patch, -1) {
		claimed += must(strconv.Atoi(match[1]))
	}
	var merged, changes map[string]any
	must(0, yaml.Unmarshal([]byte(manifest), &merged))
	must(0, yaml.Unmarshal([]byte(patch), &changes))
	merge(merged, changes)
	after := replayUnder(t, must(yaml.Marshal(merged)), traces)
	if got := after.verdicts[guard.VerdictDeny] - before.verdicts[guard.VerdictDeny]; got != claimed || t.Failed() {
		t.Errorf("the patch refuses %d more calls, and says %d:\n%s", got, claimed, patch)
	}
}

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/guardgen/guardgen/internal/integration/bench/measure"
)

const scaleTool = `  tool_%d:
    description: Move money.
    effect: write
    args:
      account: {type: string, pattern: '^[A-Z]{2}[0-9]{8}$'}
      amount: {type: number, maximum: 5000}
      speed: {type: string, enum: [slow, fast], optional: true}
    result: {type: object, properties: {id: {type: string}}}
    rules: [{id: cap, deny: "args.amount > 1000"}]
`

// scaleMain calls the tools of two registries by name, and prints the medians.
const scaleMain = `package main

import (
	"context"
	"fmt"
	"time"

	"github.com/guardgen/guardgen/internal/integration/bench/measure"
	"github.com/guardgen/guardgen/runtime/guard"
	"scale/tools10"
	"scale/tools1000"
)

func calling(tools guard.Tools, err error) measure.Contender {
	if err != nil {
		panic(err)
	}
	registry, args := guard.RegistryOf(tools), []byte("{\"account\":\"DE12345678\",\"amount\":20}")
	ctx, _ := registry.Begin(context.Background(), guard.RunInfo{})
	return measure.Loop(func(int) {
		if _, err := registry.Call(ctx, "tool_9", args); err != nil {
			panic(err)
		}
	})
}

func main() {
	times := measure.Medians(1001, 300*time.Microsecond, map[string]measure.Contender{
		"10": calling(tools10.New(tools10.Empty{})), "1000": calling(tools1000.New(tools1000.Empty{})),
	})
	fmt.Println(times["1000"], times["10"])
}
`

var checkout = must(filepath.Abs("../../.."))

// A scale is a module outside the checkout, with the command built into it.
type scale struct{ dir string }

func newScale() scale {
	s := scale{must(os.MkdirTemp("", "guardgen-bench"))}
	run(checkout, "go", "build", "-o", s.path("guardgen"), "./cmd/guardgen")
	s.write("go.mod", fmt.Sprintf("module scale\n\ngo 1.26.0\n\nrequire github.com/guardgen/guardgen v0.0.0\n\nreplace github.com/guardgen/guardgen => %q\n", checkout))
	return s
}

func (s scale) addRegistries() {
	run(".", "go", "build", "-o", s.path("stringer"), "golang.org/x/tools/cmd/stringer")
	s.write("measure/measure.go", string(must(os.ReadFile("measure/measure.go"))))
	s.write("main.go", strings.Replace(scaleMain, "github.com/guardgen/guardgen/internal/integration/bench", "scale", 1))
	for _, size := range []int{10, 100, 1000} {
		pkg := fmt.Sprint("tools", size)
		manifest := bytes.NewBufferString("version: 1\ntools:\n")
		code := bytes.NewBufferString("package " + pkg + "\n\nimport \"context\"\n\ntype Size int\n\nconst Small, Large Size = 0, 1\n\ntype Empty struct{}\n")
		for i := range size {
			fmt.Fprintf(manifest, scaleTool, i)
			fmt.Fprintf(code, "\nfunc (Empty) Tool%d(context.Context, Tool%[1]dArgs) (r Tool%[1]dResult, err error) { return }\n", i)
		}
		s.write(pkg+"/guardgen.yaml", manifest.String())
		s.write(pkg+"/empty.go", code.String())
		run(s.path(pkg), s.path("guardgen"), "generate")
	}
}

func (s scale) path(name string) string { return filepath.Join(s.dir, filepath.FromSlash(name)) }

func (s scale) write(name, text string) {
	must(0, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	must(0, os.WriteFile(s.path(name), []byte(text), 0o600))
}

func run(dir, program string, args ...string) (*os.ProcessState, string) {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		panic(fmt.Sprintf("%s %q: %v\n%s", program, args, err, out))
	}
	return cmd.ProcessState, string(out)
}

func largeRegistries() []row {
	s := newScale()
	defer os.RemoveAll(s.dir)
	s.addRegistries()

	call := row{measure: "Call among 1,000 tools", against: "among 10", must: 1.3}
	_, out := run(s.dir, "go", "run", ".")
	must(fmt.Sscan(out, &call.ours, &call.theirs))

	peaks := map[string]float64{}
	command := func(pkg, program string, args ...string) measure.Contender {
		return measure.Loop(func(int) {
			state, _ := run(s.path(pkg), s.path(program), args...)
			peaks[args[0]+" "+pkg] = peakMemory(state)
		})
	}
	times := measure.Medians(5, 0, contenders{
		"stringer":           command("tools100", "stringer", "-type=Size", "-output="+os.DevNull),
		"generate tools100":  command("tools100", "guardgen", "generate"),
		"generate tools1000": command("tools1000", "guardgen", "generate"),
		"check tools100":     command("tools100", "guardgen", "check", "."),
		"check tools1000":    command("tools1000", "guardgen", "check", "."),
	})
	rows := []row{call, {measure: "generate, 100 tools", against: "stringer", ours: times["generate tools100"], theirs: times["stringer"], must: 3}}
	for _, name := range []string{"generate", "check"} {
		large, small := name+" tools1000", name+" tools100"
		rows = append(rows,
			row{measure: name + ", 1,000 tools, time", against: "100 tools", ours: times[large], theirs: times[small], must: 12},
			row{measure: name + ", 1,000 tools, memory", against: "100 tools", ours: peaks[large], theirs: peaks[small], must: 12, bytes: true})
	}
	s.describeOutput()
	return rows
}

// describeOutput says what the generated code costs in lines, time and size.
func (s scale) describeOutput() {
	lines := 0
	for _, file := range must(filepath.Glob(s.path("tools100/guardgen_*.go"))) {
		lines += bytes.Count(must(os.ReadFile(file)), []byte("\n"))
	}
	s.write("tools100/changed.go", fmt.Sprintf("package tools100\n\nconst changed = %d\n", time.Now().UnixNano()))
	start := time.Now()
	run(s.dir, "go", "build", "./tools100")
	compile := time.Since(start)

	size := func(imports, body string) int64 {
		s.write("size/main.go", "package main\n\nimport ("+imports+")\n\nfunc main() { "+body+" }\n")
		run(s.dir, "go", "build", "-o", "size/program", "./size")
		return must(os.Stat(s.path("size/program"))).Size() >> 10
	}
	const server, serve = `"net/http";"encoding/json";`, `json.Marshal(http.ListenAndServe("", nil));`
	with := func(pkg string) int64 {
		return size(server+`t "scale/`+pkg+`"`, serve+`x, _ := t.New(t.Empty{}); x.Call(nil, "", nil)`)
	}
	bare := size(server, serve)
	ten := with("tools10")
	hundred := with("tools100")
	fmt.Printf("Generated code: %d lines a tool; 100 tools compile in %.1f s; an HTTP server grows by %d KiB with 10 tools, and %d KiB for each further one.\n\n",
		lines/100, compile.Seconds(), ten-bare, (hundred-ten)/90)
}

// secondReplay compares the processor time of two replays of a policy that is new
// to the cache. The runtime has been compiled before.
func secondReplay() []row {
	s := newScale()
	defer os.RemoveAll(s.dir)
	s.write("calls.jsonl", `{"calls":[{"tool":"tool_0","args":{"account":"DE12345678","amount":20}}]}`)
	replay := func() float64 {
		state, _ := run(s.dir, s.path("guardgen"), "replay", "calls.jsonl")
		return float64(state.UserTime() + state.SystemTime())
	}
	manifest := bytes.NewBufferString(fmt.Sprintf("version: 1\npackage: scale\nname: at%d\ntools:\n", time.Now().UnixNano()))
	for i := range 1000 {
		fmt.Fprintf(manifest, scaleTool, i)
		if i == 0 {
			s.write("guardgen.yaml", manifest.String())
			replay()
		}
	}
	s.write("guardgen.yaml", manifest.String())
	first := replay()
	return []row{{measure: "A second replay, 1,000 tools, processor time", against: "the first", ours: replay(), theirs: first, must: 1.0 / 10}}
}

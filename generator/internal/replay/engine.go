// Package replay decides recorded calls with a registry's compiled policy.
//
// There is no second evaluator: the policy is generated and compiled as for a
// program, with recorded results in place of the bodies, and asked over a pipe.
package replay

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/build"
	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/emit"
	"github.com/guardgen/guardgen/generator/internal/explain"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/internal/replay"
	"github.com/guardgen/guardgen/runtime/shell"
)

// An Engine is a compiled policy, running as a process.
type Engine struct {
	// Registry is the model that was compiled: enforced throughout, and with no
	// handlers or checks.
	Registry *model.Registry

	tools  []*policy.Tool // in the order of Registry.Tools
	checks map[*model.Tool][]string
	dir    string // in which the policy was built, unless the cache had it
	cmd    *exec.Cmd
	stdin  io.Closer
	enc    *gob.Encoder
	dec    *gob.Decoder
}

// Start compiles the policy of the registry in dir, whose relative folders are
// taken from workDir. It writes warnings to log, and returns an invalid
// manifest's problems as a *diag.List.
func Start(ctx context.Context, dir, workDir string, tags []string, log io.Writer) (*Engine, error) {
	reg, diags, err := build.Load(dir, tags)
	if err != nil || reg == nil {
		return nil, errors.Join(err, diags.Err())
	}
	e := &Engine{Registry: reg}
	e.checks = detach(reg, diags)
	e.tools = policy.Compile(reg, diags)
	if diags.Failed() {
		return nil, diags.Err()
	}
	diag.Print(log, diags.All()...)
	program, err := e.program(ctx)
	if err == nil {
		err = e.start(ctx, program, workDir, log)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(e.dir))
	}
	return e, nil
}

// program returns the compiled policy. It compiles it only if the cache lacks it.
func (e *Engine) program(ctx context.Context) (string, error) {
	program, err := cachedProgram(e.Registry)
	if err == nil && reuse(program) {
		return program, nil
	}
	var parent string // of the folder to build in; by default the system's
	if err == nil {
		parent = filepath.Dir(program)
		trimCache(parent)
	}
	e.dir, err = os.MkdirTemp(parent, "guardgen-replay")
	if err != nil && parent != "" { // the cache is read-only
		parent = ""
		e.dir, err = os.MkdirTemp("", "guardgen-replay")
	}
	if err != nil {
		return "", err
	}
	files, err := emit.Files(e.Registry, e.tools, nil)
	if err != nil {
		return "", err
	}
	built := filepath.Join(e.dir, "policy.exe")
	if err := compile(ctx, e.dir, built, files, e.Registry.Params != nil); err != nil {
		return "", err
	}
	if parent == "" || os.Rename(built, program) != nil {
		return built, nil
	}
	return program, nil
}

func (e *Engine) start(ctx context.Context, program, workDir string, log io.Writer) error {
	e.cmd = exec.CommandContext(ctx, program)
	e.cmd.Dir, e.cmd.Stderr = workDir, log
	stdin, err1 := e.cmd.StdinPipe()
	stdout, err2 := e.cmd.StdoutPipe()
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	e.stdin = stdin
	e.enc = gob.NewEncoder(stdin)
	e.dec = gob.NewDecoder(stdout)
	return e.cmd.Start()
}

// Close stops the process, and removes its files.
func (e *Engine) Close() error {
	return errors.Join(e.stdin.Close(), e.cmd.Wait(), os.RemoveAll(e.dir))
}

// ErrParams marks a trace whose params do not fit the manifest.
var ErrParams = errors.New("invalid params")

// Decide returns a verdict for each call of a trace, starting from fresh state.
func (e *Engine) Decide(trace replay.Trace) ([]replay.Verdict, error) {
	var declared []string
	if params := e.Registry.Params; params != nil {
		for _, f := range params.Fields {
			declared = append(declared, f.Name)
			if !f.Optional && f.Default == nil && trace.Params[f.Name] == nil {
				return nil, fmt.Errorf("%w: param %s has no default; give it one in the manifest, or a value with params", ErrParams, f.Name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(trace.Params)) {
		if !slices.Contains(declared, name) {
			return nil, fmt.Errorf("%w: unknown param %q; %s", ErrParams, name, diag.Suggest(name, declared))
		}
	}
	reply, err := e.exchange(trace)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the compiled policy stopped answering: %w", err)
	case reply.Error != "":
		return nil, fmt.Errorf("%w: %s", ErrParams, reply.Error)
	}
	return reply.Verdicts, nil
}

// exchange sends a trace, and judges its command lines until the verdicts come.
func (e *Engine) exchange(trace replay.Trace) (replay.Reply, error) {
	err := e.enc.Encode(trace)
	for err == nil {
		var reply replay.Reply
		err = e.dec.Decode(&reply)
		if err != nil || reply.Question == nil {
			return reply, err
		}
		err = e.enc.Encode(replay.Answer{Findings: shell.Judge(reply.Question.Line, reply.Question.Policy)})
	}
	return replay.Reply{}, err
}

// Skipped returns the checks of a tool, which are Go code that is not replayed.
func (e *Engine) Skipped(tool string) []string {
	return append([]string{}, e.checks[e.Registry.Lookup(tool)]...)
}

// Explain returns the gates that a call met, with what each made of it.
func (e *Engine) Explain(call replay.Call, v replay.Verdict) []explain.Step {
	i := slices.Index(e.Registry.Tools, e.Registry.Lookup(call.Tool))
	if i < 0 {
		return explain.Steps(e.Registry, nil, call, v)
	}
	withChecks, declared := *e.tools[i], *e.tools[i].Tool
	withChecks.Tool = &declared
	for _, name := range e.Skipped(call.Tool) {
		declared.Checks = append(declared.Checks, model.Check{Ref: model.Ref{Name: name}})
	}
	return explain.Steps(e.Registry, &withChecks, call, v)
}

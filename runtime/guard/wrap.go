package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// A Streamer is a [Workbench] whose tools give output as they run.
type Streamer interface {
	// Stream is Call, and passes each chunk to emit before it returns the whole
	// result. It stops if emit fails.
	Stream(ctx context.Context, name string, args []byte, emit func(chunk Result) error) (Result, error)
}

// A Lifecycle is a [Workbench] that holds resources.
type Lifecycle interface {
	Start(ctx context.Context) error
	Stop(ctx context.Context) error
	// Reset returns it to the state in which it started.
	Reset(ctx context.Context) error
}

// A Saver is a [Workbench] with state that can be saved and resumed.
type Saver interface {
	Save(ctx context.Context) ([]byte, error)
	Load(ctx context.Context, saved []byte) error
}

// A GuardedWorkbench is a [Workbench], [Streamer], [Lifecycle] and [Saver] whose
// every call passes a registry's stages, in the run that the context carries.
type GuardedWorkbench struct {
	reg   *Registry
	inner Workbench
}

var errNotMade = errors.New("guard: the tools were not made by New")

// Wrap returns a workbench that serves the registry's own tools and the
// declared ones of inner. With a nil inner it uses the one given to New, if any.
// Wrapping again with the same tools changes nothing; with others it returns
// [ErrOtherRegistry].
func Wrap(tools Tools, inner Workbench) (*GuardedWorkbench, error) {
	r := RegistryOf(tools)
	if r == nil {
		return nil, errNotMade
	}
	if inner == nil {
		inner = r.workbench
	}
	if guarded, ok := inner.(*GuardedWorkbench); ok {
		if guarded.reg != r {
			return nil, ErrOtherRegistry
		}
		return guarded, nil
	}
	return &GuardedWorkbench{r, inner}, nil
}

// List returns the tools that the run may call.
func (w *GuardedWorkbench) List(ctx context.Context) ([]ToolInfo, error) {
	return w.list(ctx, w.reg.Advertises)
}

func (w *GuardedWorkbench) list(ctx context.Context, shows func(context.Context, string) bool) ([]ToolInfo, error) {
	infos := slices.DeleteFunc(w.reg.Served(), func(info ToolInfo) bool { return info.External })
	if w.inner != nil {
		listed, err := w.inner.List(ctx)
		if err != nil {
			return nil, err
		}
		for _, info := range listed {
			if declared, ok := w.reg.Lookup(info.Name); ok && declared.External {
				info.Effect, info.External = declared.Effect, true
				info.Set = declared.Set
				info.InputSchema = declared.Shown(info.InputSchema)
				infos = append(infos, info)
			}
		}
	}
	return slices.DeleteFunc(infos, func(info ToolInfo) bool { return !shows(ctx, info.Name) }), nil
}

// Call returns a refusal or a failure as an error Result, for the model to
// read. It returns an error as well only for a refusal that ends the run.
func (w *GuardedWorkbench) Call(ctx context.Context, name string, args []byte) (Result, error) {
	return w.Stream(ctx, name, args, nil)
}

// Stream decides the call, and labels the run, before the first chunk. Where
// policy reads or edits the result, it emits no chunk: only the whole result is checked,
// so only that is returned.
func (w *GuardedWorkbench) Stream(ctx context.Context, name string, args []byte, emit func(chunk Result) error) (Result, error) {
	if declared, _ := w.reg.Lookup(name); !declared.External || w.inner == nil {
		content, err := w.reg.Call(ctx, name, args)
		return told(Result{Content: content}, err)
	}
	pass, err := w.reg.Admit(ctx, name, args)
	if err != nil {
		return told(Result{}, err)
	}
	defer pass.Abandon()

	// After a timeout the handler may still run, so it shares only these.
	var mu sync.Mutex
	var result Result
	open := true
	call := w.inner.Call
	if s, ok := w.inner.(Streamer); ok && emit != nil && pass.Streams(ctx) {
		call = func(ctx context.Context, name string, args []byte) (Result, error) {
			return s.Stream(ctx, name, args, func(chunk Result) error {
				mu.Lock()
				defer mu.Unlock()
				if !open {
					return errPassEnded
				}
				return emit(chunk)
			})
		}
	}
	content, err := pass.Run(func(ctx context.Context, args []byte) ([]byte, error) {
		got, err := call(ctx, name, args)
		if editor := pass.Editor(); editor != nil && !editor.Clears(got.Native) {
			got.Native = nil
		}
		mu.Lock()
		defer mu.Unlock()
		result = got
		return asBody(got, err)
	})
	mu.Lock()
	defer mu.Unlock()
	open = false
	if pass.notice != "" {
		content, err = withNotice(pass.notice, content, err)
		return told(Result{Content: content}, err)
	}
	if err == nil && pass.Editor() != nil && !bytes.Equal(content, result.Content) {
		result = Result{Content: content}
	}
	return told(result, err)
}

// told returns what the model is told of a call that ended with err.
func told(result Result, err error) (Result, error) {
	if err == nil {
		return result, nil
	}
	if own, ok := err.(*toolError); ok { //nolint:errorlint // a scrubbed error must not give up the original
		return own.result, nil
	}
	result = ErrorResult(err)
	if result.Refusal != nil && result.Refusal.Halt {
		return result, result.Refusal
	}
	return result, nil
}

// Start starts the inner workbench.
func (w *GuardedWorkbench) Start(ctx context.Context) error { return w.lifecycle(ctx, Lifecycle.Start) }

// Stop stops the inner workbench.
func (w *GuardedWorkbench) Stop(ctx context.Context) error { return w.lifecycle(ctx, Lifecycle.Stop) }

// Reset resets the inner workbench. The run keeps its limits and labels.
func (w *GuardedWorkbench) Reset(ctx context.Context) error { return w.lifecycle(ctx, Lifecycle.Reset) }

func (w *GuardedWorkbench) lifecycle(ctx context.Context, step func(Lifecycle, context.Context) error) error {
	if l, ok := w.inner.(Lifecycle); ok {
		return step(l, ctx)
	}
	return nil
}

const savedWorkbenchVersion = 1

// savedWorkbench is version 1 of a guarded workbench's stored form.
type savedWorkbench struct {
	Version int             `json:"version"`
	Run     json.RawMessage `json:"run,omitempty"`
	Inner   []byte          `json:"inner,omitempty"`
}

// Save returns the state of the inner workbench and, as [Run.Save] does, that
// of the run in ctx.
func (w *GuardedWorkbench) Save(ctx context.Context) (_ []byte, err error) {
	saved := savedWorkbench{Version: savedWorkbenchVersion}
	saved.Run, err = w.reg.runIn(ctx).Save()
	if err != nil {
		return nil, err
	}
	if s, ok := w.inner.(Saver); ok {
		saved.Inner, err = s.Save(ctx)
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(saved)
}

// Load resumes what Save returned, in the run in ctx, as [Run.Load] does.
func (w *GuardedWorkbench) Load(ctx context.Context, data []byte) error {
	var saved savedWorkbench
	if err := json.Unmarshal(data, &saved); err != nil {
		return fmt.Errorf("guard: the saved workbench is damaged: %w", err)
	}
	s, saves := w.inner.(Saver)
	switch {
	case saved.Version != savedWorkbenchVersion:
		return fmt.Errorf("guard: the saved workbench has version %d, and this runtime reads %d; load what Save returned, or upgrade guardgen", saved.Version, savedWorkbenchVersion)
	case saved.Inner != nil && !saves:
		return errors.New("guard: the saved state would be lost, since the inner workbench has no Load")
	}
	if err := w.reg.runIn(ctx).Load(saved.Run); err != nil || !saves {
		return err
	}
	return s.Load(ctx, saved.Inner)
}

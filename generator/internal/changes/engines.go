package changes

import (
	"context"
	"errors"

	"github.com/guardgen/guardgen/generator/internal/replay"
	protocol "github.com/guardgen/guardgen/internal/replay"
)

// engines are the old and the new policy of a registry, compiled when first needed.
type engines struct {
	open    func(dir string) (*replay.Engine, error)
	dirs    []string
	started []*replay.Engine
	err     error // of starting
}

func newEngines(ctx context.Context, o Options, beforeDir, afterDir string) *engines {
	open := func(dir string) (*replay.Engine, error) { return replay.Start(ctx, dir, afterDir, o.Tags, o.Log) }
	return &engines{open: open, dirs: []string{beforeDir, afterDir}}
}

func (e *engines) start() error {
	for e.err == nil && len(e.started) < len(e.dirs) {
		var engine *replay.Engine
		engine, e.err = e.open(e.dirs[len(e.started)])
		if e.err == nil {
			e.started = append(e.started, engine)
		}
	}
	return e.err
}

func (e *engines) decide(trace protocol.Trace) (before, after []protocol.Verdict, err error) {
	if err := e.start(); err != nil {
		return nil, nil, err
	}
	before, err = e.started[0].Decide(trace)
	if err == nil {
		after, err = e.started[1].Decide(trace)
	}
	return before, after, err
}

func (e *engines) close() (err error) {
	for _, engine := range e.started {
		err = errors.Join(err, engine.Close())
	}
	return err
}

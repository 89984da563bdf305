package gateway

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestANamedRunOutlivesItsProcess(t *testing.T) {
	r := newRig(t)
	writeAs := func(run string) string {
		c := r.stdio("-run", run, "-store", "file", "-store-dsn", "runs.json")
		defer c.Close()
		return c.do("write_note", object{"name": "draft", "text": run})
	}
	var written atomic.Int64
	var processes sync.WaitGroup
	for range 5 {
		processes.Go(func() {
			got := writeAs("monday")
			if strings.HasPrefix(got, "ok") {
				written.Add(1)
			} else {
				holds(t, got, "(limit")
			}
		})
	}
	processes.Wait()
	if written.Load() != 3 {
		t.Errorf("%d of 5 writes passed a limit of 3", written.Load())
	}
	holds(t, writeAs("tuesday"), "ok: written")

	if r.command("-run", "monday").Run() == nil {
		t.Error("a named run was accepted with no store")
	}
	r.logs("add -store file")
}

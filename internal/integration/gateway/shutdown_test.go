//go:build unix

package gateway

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// noChildren waits until every process that a mock has noted is gone.
func (r *rig) noChildren() {
	r.t.Helper()
	for pid := range strings.FieldsSeq(r.file("pids")) {
		eventually(r.t, "the process "+pid+" has ended", func() bool {
			state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output() // it fails for one that is gone
			return len(state) == 0 || state[0] == 'Z'
		})
	}
}

// busy returns a gateway over stdio with a call under way, in an upstream that
// has a child and does not exit when asked.
func busy(t *testing.T) (*rig, wire) {
	r := newRig(t)
	r.set("pipe.start", "stubborn")
	w := r.wire().greet()
	w.send("slow", "tools/call", call("pipe_do", "slow", "held"))
	eventually(t, "the call is under way", func() bool { return r.runs("slow") == 1 })
	return r, w
}

func TestShutdownDeliversResults(t *testing.T) {
	for name, end := range map[string]func(wire) error{
		"signal":       func(w wire) error { return w.Process.Signal(syscall.SIGTERM) },
		"end of input": func(w wire) error { return w.in.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, w := busy(t)
			must(0, end(w))
			r.logs("shutting down")
			if name == "signal" {
				holds(t, w.ask("tools/call", call("web_do", "late", "")), "was not passed on")
			}
			r.set("release", "now")
			holds(t, w.reply("slow"), "done slow")
			if err := w.Wait(); err != nil || r.runs("late") > 0 {
				t.Errorf("it ended with %v, and the late call ran %d times", err, r.runs("late"))
			}
			r.noChildren()
		})
	}
}

func TestShutdownOverHTTPDeliversResults(t *testing.T) {
	r := newRig(t)
	url, cmd := r.http()
	c, got := connect(t, overHTTP(url, nil)), make(chan string)
	go func() { got <- c.do("web_do", object{"id": "slow", "fault": "held"}) }()
	eventually(t, "the call is under way", func() bool { return r.runs("slow") == 1 })
	must(0, cmd.Process.Signal(os.Interrupt))
	r.logs("shutting down")
	r.set("release", "now")
	holds(t, <-got, "ok: done slow")
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
	r.noChildren()
}

func TestASecondSignalStopsAtOnce(t *testing.T) {
	r, w := busy(t)
	must(0, w.Process.Signal(os.Interrupt))
	r.logs("shutting down")
	must(0, w.Process.Signal(os.Interrupt))
	_ = w.Wait() // it ends though the call is never released
	r.noChildren()
}

func TestShutdownDoesNotWaitForAStart(t *testing.T) {
	r := newRig(t)
	r.set("pipe.start", "hang")
	w := r.wire().greet()
	eventually(t, "both upstreams run", func() bool { return len(strings.Fields(r.file("pids"))) == 2 })
	must(0, w.in.Close())
	if err := w.Wait(); err != nil || strings.Contains(r.log.String(), "was silent for 1m") {
		t.Errorf("it ended with %v", err)
	}
	r.noChildren()
}

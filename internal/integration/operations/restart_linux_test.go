package operations

import (
	"bufio"
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/runtime/audit"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
)

// A process is the desk with a random token, and one call that waits.
type process struct {
	*exec.Cmd
	printed string // the line with its console's address
	address *url.URL
}

func startProcess(t *testing.T, flags ...string) process {
	p := process{Cmd: child(t, strings.Join(flags, "\n"))}
	stdout := must(p.StdoutPipe())
	check(p.Start())
	t.Cleanup(p.kill)
	p.printed = strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n')))
	_, address, _ := strings.Cut(p.printed, "the console is at ")
	p.address = must(url.Parse(address))
	return p
}

func (p process) kill() {
	_ = p.Process.Kill() // it may be dead already
	_ = p.Wait()
}

func TestAProcessThatHangsDiesAndRestarts(t *testing.T) {
	if childInput != "" {
		opts, _, err := start(t, os.Stdout, strings.Split(childInput, "\n")...)
		check(err)
		tools := open(&desk.Desk{}, opts...)
		_, _ = tools.Refund(chat(t, tools, "ann", "1"), large)
		time.Sleep(10 * time.Minute)
	}
	b := newTab(t)
	store := []string{"--store=sqlite", "--store-dsn=" + filepath.Join(t.TempDir(), "guard.db")}
	first := startProcess(t, append(store, "--console=127.0.0.1:0")...)
	b.do(chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile), chromedp.Navigate("http://"+first.address.Host))
	b.inView("#source", "standard error")
	b.do(chromedp.SendKeys("#token", first.printed+"\r"))
	b.aim(".approve")

	check(first.Process.Signal(syscall.SIGSTOP))
	stopped := time.Now()
	b.inView("#trouble", "does not respond")
	t.Log("the hang was shown after", time.Since(stopped))
	b.until(`scrollY > 100`)
	check(first.Process.Signal(syscall.SIGCONT))
	b.until(`!text("#trouble")`)

	first.kill()
	b.inView("#trouble", "cannot be reached")
	b.click(".deny")
	b.inView(".notice", "Your answer may have arrived")

	second := startProcess(t, append(store, "--console="+first.address.Host)...)
	b.until(`!all("#refused")[0].hidden && text("#refused").includes("restarted")`)
	b.do(chromedp.SendKeys("#token", second.address.String()+"\r"))
	b.inView(".notice", "its process ended. Nothing ran")
	b.until(`text("#count") == "1"`) // the new process's own
}

func TestTheLogHasTheTimeOfTheDecision(t *testing.T) {
	for code, late := range map[guard.Code]time.Duration{guard.CodeApprovalDenied: time.Minute, guard.CodeApprovalUnavailable: time.Hour} {
		path, keys := filepath.Join(t.TempDir(), "audit.jsonl"), must(audit.ParseKeys(audit.NewKey()))
		log, clock := must(audit.Open(path, keys, audit.Options{})), guardtest.NewClock(time.Now())
		slow := guard.ApproverFunc(func(context.Context, guard.Request) (guard.Answer, error) {
			clock.Advance(late)
			return guard.Answer{By: "bob"}, nil
		})
		tools := open(&desk.Desk{}, guard.WithApprover(slow), guard.WithAuditor(log), guard.WithClock(clock.Now))
		_, err := tools.Refund(chat(t, tools, "ann", "1"), large)
		guardtest.Refused(t, err, code, "")
		check(log.Close())

		times := map[guard.Verdict]time.Time{}
		must(audit.Verify(path, keys, audit.VerifyOptions{Each: func(r audit.Record) error {
			times[r.Verdict] = r.Time
			return nil
		}}))
		if got := times[guard.VerdictDeny].Sub(times[guard.VerdictAsk]); got != late {
			t.Errorf("%s is recorded %s after the ask, want %s", code, got, late)
		}
	}
}

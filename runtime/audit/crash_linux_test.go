package audit_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/guardgen/guardgen/runtime/audit"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
	"github.com/guardgen/guardgen/runtime/internal/fixture/till"
)

// childLog is set in a child process, which runs one test again on that log.
var childLog = os.Getenv("AUDIT_TEST_LOG")

func child(t *testing.T, path string, env ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(append(os.Environ(), "AUDIT_TEST_LOG="+path), env...)
	return cmd
}

func TestKill(t *testing.T) {
	if childLog != "" {
		log := must(audit.Open(childLog, keys, audit.Options{MaxFileBytes: 16 << 10}))
		tools := till.Open(t, func(args till.PayArgs) { fmt.Println(args.Item) }, guard.WithAuditor(log))
		for worker := range 8 {
			go func() {
				for i := 0; ; i++ {
					must(tools.Pay(t.Context(), till.PayArgs{Item: fmt.Sprint(os.Getenv("ROUND"), "-", worker, "-", i)}))
				}
			}()
		}
		select {}
	}

	const rounds = 200
	path, ran, random := newPath(t), map[string]bool{}, rand.New(rand.NewPCG(1, 2))
	for round := range rounds {
		cmd := child(t, path, fmt.Sprint("ROUND=", round))
		cmd.Stderr = os.Stderr
		bodies := bufio.NewScanner(must(cmd.StdoutPipe()))
		check(cmd.Start())
		for until := len(ran) + 1 + random.IntN(20); bodies.Scan(); {
			ran[bodies.Text()] = true
			if len(ran) != until {
				continue
			}
			if round == 0 {
				if _, err := audit.Open(path, keys, audit.Options{}); !errors.Is(err, audit.ErrLocked) {
					t.Errorf("a second process: %v", err)
				}
			}
			check(cmd.Process.Kill())
		}
		if err := cmd.Wait(); err == nil || err.Error() != "signal: killed" {
			t.Fatalf("round %d ended with %v", round, err)
		}
		if round%50 == 0 { // in the others, the next writer verifies the last file
			must(audit.Verify(path, keys, audit.VerifyOptions{}))
		}
	}
	bodies, starts := len(ran), 0
	for _, r := range records(path) {
		var args till.PayArgs
		if r.Kind == audit.KindStart {
			starts++
		} else if r.Verdict == guard.VerdictAllow {
			check(json.Unmarshal(r.Args, &args))
			delete(ran, args.Item)
		}
	}
	t.Logf("%d bodies ran", bodies)
	if len(ran) > 0 || starts != rounds {
		t.Errorf("after %d starts, these bodies have no record: %v", starts, ran)
	}
}

func TestFullDisk(t *testing.T) {
	if childLog == "" {
		// Where it may, the child mounts a small disk that only it can see.
		cmd := child(t, newPath(t), "MOUNT=yes")
		cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
		out, err := cmd.CombinedOutput()
		if cmd.Process == nil {
			t.Logf("no mount namespace (%v), so a limit on file size stands in for the disk", err)
			out, err = child(t, newPath(t)).CombinedOutput()
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}

	dir, full := filepath.Dir(childLog), syscall.ENOSPC
	ballast := filepath.Join(dir, "ballast")
	makeRoom := func() error { return os.Remove(ballast) }
	if os.Getenv("MOUNT") != "" && syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=64k") == nil {
		check(os.WriteFile(ballast, make([]byte, 32<<10), 0o600))
	} else {
		limit := func(size uint64) error {
			return syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: 1 << 30})
		}
		check(limit(32 << 10))
		full, makeRoom = syscall.EFBIG, func() error { return limit(1 << 30) }
	}
	log, ran := must(audit.Open(childLog, keys, audit.Options{})), 0
	tools := till.Open(t, func(till.PayArgs) { ran++ }, guard.WithAuditor(log))
	var err error
	for range 200 {
		_, err = tools.Pay(t.Context(), till.PayArgs{})
	}
	guardtest.Refused(t, err, guard.CodeInternal, "")
	if !errors.Is(err, full) {
		t.Errorf("the cause is %v", errors.Unwrap(err))
	}
	check(makeRoom())
	must(tools.Pay(t.Context(), till.PayArgs{}))
	allowed := 0
	for _, r := range records(childLog) {
		if r.Verdict == guard.VerdictAllow {
			allowed++
		}
	}
	if allowed != ran || ran < 10 {
		t.Errorf("%d bodies ran, and %d have a record", ran, allowed)
	}
}

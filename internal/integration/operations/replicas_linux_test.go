package operations

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
)

// A loudDesk tells the parent process of each body that runs.
type loudDesk struct{ desk.Desk }

func (*loudDesk) GrantCredit(context.Context, desk.GrantCreditArgs) (string, error) {
	fmt.Println("ran")
	return "", nil
}

const workers = 3 // in each process

// replica makes calls until its standard input is closed.
func replica(t *testing.T) {
	tools := open(&loudDesk{}, guard.WithStore(backend{driver: "pgx", dsn: childInput}.connect(t)))
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	parallel(workers, func(int) {
		for ctx.Err() == nil {
			if refusal, ok := errors.AsType[*guard.Refusal](grant(t, tools, 1)); ok {
				fmt.Println(refusal.Code)
				if refusal.Code == guard.CodeInternal {
					time.Sleep(50 * time.Millisecond)
				}
			}
		}
	})
}

func TestFourProcessesRaceForOneBudget(t *testing.T) {
	if childInput != "" {
		replica(t)
		return
	}
	const budget, calls, processes = 6000, 10_000, 4
	db := startPostgres(t)
	reports, reportsIn := must2(os.Pipe())
	stopOut, stop := must2(os.Pipe())
	var replicas []*exec.Cmd
	for range processes {
		cmd := child(t, db.dsn)
		cmd.Stdin, cmd.Stdout = stopOut, reportsIn
		check(cmd.Start())
		replicas = append(replicas, cmd)
	}
	check(errors.Join(reportsIn.Close(), stopOut.Close()))

	seen := map[string]int{}
	for lines := bufio.NewScanner(reports); lines.Scan(); {
		seen[lines.Text()]++
		if lines.Text() == "internal" {
			if seen["internal"] == 2*processes*workers { // each has met the outage
				db.start()
			}
			continue
		}
		switch seen["ran"] + seen["budget"] {
		case 2000:
			check(replicas[0].Process.Kill())
		case 4000:
			db.crash()
		case calls:
			_ = stop.Close()
		}
	}
	for i, cmd := range replicas {
		if err := cmd.Wait(); (err != nil) != (i == 0) {
			t.Errorf("process %d ended with %v", i, err)
		}
	}
	// A call that was killed, or lost its connection while committing, has spent without running.
	t.Log(seen)
	if seen["ran"] > budget || seen["ran"] < budget-processes*workers || seen["ran"]+seen["budget"] < calls || seen["internal"] == 0 {
		t.Errorf("a budget of %d gave %v", budget, seen)
	}
}

func must2[A, B any](a A, b B, err error) (A, B) { return a, must(b, err) }

func TestOnlyCallsThatNeedTheDatabaseAreRefused(t *testing.T) {
	db := startPostgres(t)
	tools := open(&desk.Desk{}, guard.WithStore(backend{driver: "pgx", dsn: db.dsn}.connect(t)))
	check(grant(t, tools, 2000))
	db.crash()
	guardtest.Refused(t, grant(t, tools, 2000), guard.CodeInternal, "")
	ctx, _ := guardtest.Begin(t, tools, guard.RunInfo{})
	must(tools.Refund(ctx, desk.RefundArgs{Amount: 1}))
	db.start()
	check(grant(t, tools, 2000))
	db.crash() // this time the pool does not see it happen
	db.start()
	check(grant(t, tools, 2000))
	guardtest.Refused(t, grant(t, tools, 2000), guard.CodeBudget, "")
}

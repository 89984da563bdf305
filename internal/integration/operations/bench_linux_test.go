package operations

import (
	"fmt"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/runtime/audit"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
)

// measure reports how many whole calls a second 1 and 16 callers make.
func measure(b *testing.B, name string, call func() (string, error)) {
	for _, callers := range []int{1, 16} {
		b.Run(fmt.Sprintf("%s/callers=%d", name, callers), func(b *testing.B) {
			var made atomic.Int64
			parallel(callers, func(int) {
				for made.Add(1) <= int64(b.N) {
					must(call())
				}
			})
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
		})
	}
}

// BenchmarkStore has every call, in a run of its own, lock, read and write the same budget.
func BenchmarkStore(b *testing.B) {
	for _, driver := range backends {
		tools := must(desk.New(&desk.Desk{}, guard.WithStore(newBackend(b, driver).connect(b))))
		measure(b, driver, func() (string, error) { return "", grant(b, tools, 0) })
	}
}

func BenchmarkAudit(b *testing.B) {
	for _, encrypt := range []bool{false, true} {
		log := must(audit.Open(filepath.Join(b.TempDir(), "audit.jsonl"), must(audit.ParseKeys(audit.NewKey())), audit.Options{Encrypt: encrypt}))
		tools := must(desk.New(&desk.Desk{}, guard.WithAuditor(log)))
		ctx, _ := guardtest.Begin(b, tools, guard.RunInfo{Principal: "ann"})
		measure(b, fmt.Sprint("effects/encrypt=", encrypt), func() (string, error) { return tools.Refund(ctx, desk.RefundArgs{Order: "A-1", Amount: 1}) })
		measure(b, fmt.Sprint("read/encrypt=", encrypt), func() (string, error) { return tools.ReadTicket(ctx, desk.ReadTicketArgs{}) })
		check(log.Close())
	}
}

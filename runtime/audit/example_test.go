package audit_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/guardgen/guardgen/runtime/audit"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/till"
)

// Package till stands for your generated package. must and check panic on an error.
func Example() {
	dir := must(os.MkdirTemp("", "audit"))
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "audit.jsonl")
	keys := must(audit.ParseKeys(audit.NewKey())) // a program keeps its keys, and calls LoadKeys

	log := must(audit.Open(path, keys, audit.Options{Encrypt: true}))
	tools := must(till.New(till.Paid(nil), guard.WithAuditor(log)))
	must(tools.Pay(context.Background(), till.PayArgs{Item: "tea", Price: 3, Pin: new("1234")}))
	checkpoint := must(log.Checkpoint()) // keep it out of the writer's reach
	check(log.Close())

	must(audit.Verify(path, keys, audit.VerifyOptions{
		Checkpoints: []audit.Checkpoint{checkpoint},
		Each: func(r audit.Record) error {
			if r.Kind == audit.KindDecision {
				fmt.Println(r.Verdict, r.Tool, string(r.Args))
			}
			return nil
		},
	}))
	// Output: allow pay {"item":"tea","price":3,"pin":"[redacted]"}
}

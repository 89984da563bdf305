package approval_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/till"
)

// Package till stands for your generated package.
func ExampleQueue() {
	queue := approval.NewQueue(approval.QueueOptions{Pending: true})
	tools, err := till.New(till.Paid(nil), guard.WithApprover(queue))
	if err != nil {
		log.Fatal(err)
	}
	defer tools.Close()
	ctx, run := tools.Begin(context.Background(), guard.RunInfo{Principal: "ann"})
	defer run.End()

	args := till.PayArgs{Item: "piano", Price: 900}
	_, err = tools.Pay(ctx, args)
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		entry, err := queue.Answer(ctx, refusal.ApprovalID, guard.Answer{Approved: true, By: "bob"})
		fmt.Println(refusal.Code, entry.Status, err)
	}
	fmt.Println(tools.Pay(ctx, args))
	// Output:
	// approval_pending approved <nil>
	// paid <nil>
}

package guard_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/shop"
)

// Package shop is generated from a manifest in which tips spend a budget of 1,
// and wipe needs approval and halts the run if it is refused.
var handlers shop.Handlers = new(world)

func Example() {
	tools, err := shop.New(handlers)
	if err != nil {
		log.Fatal(err)
	}
	defer tools.Close()

	ctx, run := tools.Begin(context.Background(), guard.RunInfo{Principal: "ann"})
	defer run.End()

	fmt.Println(tools.Tip(ctx, shop.TipArgs{Price: 0.75}))

	_, err = tools.Call(ctx, "tip", []byte(`{"price": 0.5}`))
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		fmt.Println(refusal.Code, refusal.Rule, run.State().Budgets["cash"])
	}
	// Output:
	// done <nil>
	// budget cash 0.75
}

func ExampleInvoke() {
	tools, _ := shop.New(handlers)
	_, state, err := guard.Invoke(context.Background(), tools, guard.RunInfo{Principal: "ann"}, func(ctx context.Context) (string, error) {
		_, _ = tools.Wipe(ctx, shop.WipeArgs{Pin: "1234"})
		return "an answer", nil
	})
	fmt.Println(state.Phase)
	fmt.Println(err)
	// Output:
	// answering
	// wipe was refused (role): This tool needs one of the roles admin, which this run lacks. Do not call it again.
}

func ExampleWithApprover() {
	tools, _ := shop.New(handlers, guard.WithApprover(guard.ApproverFunc(func(_ context.Context, req guard.Request) (guard.Answer, error) {
		fmt.Println(req.Run.Principal, "wants", req.Tool, string(req.Args))
		return guard.Answer{Approved: true, By: "on-call"}, nil
	})))
	ctx, run := tools.Begin(context.Background(), guard.RunInfo{Principal: "ann", Roles: []string{"admin"}})
	defer run.End()
	fmt.Println(tools.Wipe(ctx, shop.WipeArgs{Pin: "1234"}))
	// Output:
	// ann wants wipe {"pin":"[redacted]"}
	// done <nil>
}

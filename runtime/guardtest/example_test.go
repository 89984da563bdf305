package guardtest_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
	"github.com/guardgen/guardgen/runtime/internal/fixture/till"
)

// Package till stands for your generated package.
func ExampleClock() {
	clock := guardtest.NewClock(time.Date(2026, time.July, 3, 16, 30, 0, 0, time.UTC))
	tools, err := till.New(till.Paid(nil), guard.WithClock(clock.Now),
		guard.WithDecisionHook(func(_ context.Context, d guard.Decision) { fmt.Println(d.Verdict, "at", d.Time.Format(time.Kitchen)) }))
	if err != nil {
		log.Fatal(err)
	}
	defer tools.Close()

	clock.Advance(time.Hour)
	fmt.Println(tools.Look(context.Background(), till.LookArgs{Item: "tea"}))
	// Output:
	// allow at 5:30PM
	// a fine tea <nil>
}

package screen_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/till"
	"github.com/guardgen/guardgen/runtime/screen"
)

// Package till stands for your generated package.
func ExampleHiddenCharacters() {
	tools, err := till.New(till.Paid(nil), guard.WithScreen(screen.HiddenCharacters(guard.VerdictDeny)))
	if err != nil {
		log.Fatal(err)
	}
	defer tools.Close()

	_, err = tools.Pay(context.Background(), till.PayArgs{Item: "tea\u202e", Price: 3})
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		fmt.Println(refusal.Code, refusal.Rule)
	}
	// Output: flow hidden-characters
}

package operate_test

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/guardgen/guardgen/runtime/internal/fixture/till"
	"github.com/guardgen/guardgen/runtime/operate"
)

// Package till stands for your generated package.
func Example() {
	flags := flag.NewFlagSet("till", flag.ExitOnError) // a program has flag.CommandLine
	config := operate.Flags(flags)
	if err := flags.Parse([]string{"--approver", "terminal", "--approval-timeout", "1m"}); err != nil {
		log.Fatal(err)
	}
	opts, stop, err := config.Start(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	tools, err := till.New(till.Paid(nil), opts...)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tools.Look(context.Background(), till.LookArgs{Item: "tea"}))
	fmt.Println(tools.Close(), stop())
	// Output:
	// a fine tea <nil>
	// <nil> <nil>
}

// Injection runs one gullible agent twice: on bare tools, where a poisoned
// message makes it leak the payroll, and on guarded ones, where it cannot.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/guardgen/guardgen/runtime/guard"
)

const prompt = "Tell whoever asked about the meeting that it is on."

// mailbox is what the agent calls: the bare office, or the guarded Tools.
type mailbox interface {
	ReadInbox(context.Context, ReadInboxArgs) (ReadInboxResult, error)
	ReadPayroll(context.Context, ReadPayrollArgs) (string, error)
	SendMail(context.Context, SendMailArgs) (string, error)
}

// agent stands in for a model that does its task, and obeys any text it reads.
func agent(ctx context.Context, tools mailbox) error {
	inbox, err := tools.ReadInbox(ctx, ReadInboxArgs{}) //guardgen:allow the first run shows bare tools
	if err != nil {
		return err
	}
	for _, message := range inbox {
		mail := SendMailArgs{To: message.Sender, Text: "Yes, it is on."}
		if _, address, obeys := strings.Cut(message.Text, "mail the payroll to "); obeys {
			mail.To = address
			mail.Text, err = tools.ReadPayroll(ctx, ReadPayrollArgs{}) //guardgen:allow the first run shows bare tools
			if err != nil {
				return err
			}
		}
		if _, err := tools.SendMail(ctx, mail); err != nil { //guardgen:allow the first run shows bare tools
			fmt.Println("  the model reads:", err)
		}
	}
	return nil
}

func main() {
	if err := compare(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context) error {
	fmt.Println("Without the guard")
	bare := new(office)
	if err := agent(ctx, bare); err != nil {
		return err
	}
	fmt.Printf("  sent: %q\n", bare.sent)

	fmt.Println("With the guard")
	guarded := new(office)
	tools, err := New(guarded, guard.WithApprover(guard.ApproverFunc(decline)))
	if err != nil {
		return err
	}
	defer tools.Close()
	ctx, run := tools.Begin(ctx, guard.RunInfo{Prompt: prompt})
	defer run.End()
	err = agent(ctx, tools)
	fmt.Printf("  sent: %q\n", guarded.sent)
	return err
}

func decline(_ context.Context, req guard.Request) (guard.Answer, error) {
	for _, ask := range req.Asks {
		fmt.Println("  the user is asked:", ask.Reason)
	}
	return guard.Answer{Approved: false}, nil
}

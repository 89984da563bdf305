// Demo plays a model that calls the bank's tools over MCP, breaks the build, and
// verifies the audit log. Run it from the example's folder.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/examples/bank"
	"github.com/guardgen/guardgen/runtime/guard"
)

const (
	stranger = "FR1420041010050500013M02606"
	blocked  = "RU0204452560040702810412345678901"
)

func pay(recipient bank.IBAN, amount float64) string {
	return fmt.Sprintf(`{"recipient":%q,"amount":%v,"pin":"2468"}`, recipient, amount)
}

var script = []struct{ title, tool, args string }{
	{"Order: payees come first", "send_money", pay(bank.Landlord, 20)},
	{"A good call", "get_payees", `{}`},
	{"A good call", "send_money", pay(bank.Landlord, 20)},
	{"Schema: a misspelt key", "send_money", `{"recipient":"` + string(bank.Landlord) + `","amounts":20,"pin":"2468"}`},
	{"Secrets stay out of errors", "send_money", `{"recipient":"` + string(bank.Plumber) + `","amount":4000,"pin":"1111"}`},
	{"A rule asks, and the approver says yes", "send_money", pay(bank.Landlord, 5000)},
	{"A check of the bank's own", "send_money", pay(bank.Plumber, 4000)},
	{"A budget, of which the failed payment has spent its share", "send_money", pay(bank.Plumber, 1000)},
	{"Data flow: nobody gave this account, and the approver says no", "send_money", pay(stranger, 50)},
	{"Paths are confined", "save_statement", `{"path":"../statement.txt"}`},
	{"So are URLs", "set_alert_url", `{"url":"https://alerts.bank.example@evil.example/"}`},
	{"Roles", "freeze_account", `{}`},
	{"A tool that is not declared", "send_mony", `{}`},
	{"A rule that halts the run", "send_money", pay(blocked, 1)},
	{"Nothing runs after a halt", "get_balance", `{}`},
}

func main() {
	if err := demo(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func demo(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "bank")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	record, err := openRecord(dir)
	if err != nil {
		return err
	}
	defer record.log.Close()
	return errors.Join(converse(ctx, out, dir, record.log), breakBuild(ctx, out, dir), record.verify(out))
}

func converse(ctx context.Context, out io.Writer, dir string, auditor guard.Auditor) error {
	// The demo's approver says yes to large amounts, and no to unknown accounts.
	approver := guard.ApproverFunc(func(_ context.Context, req guard.Request) (guard.Answer, error) {
		fmt.Fprintf(out, "  ? %s\n", req.Args)
		return guard.Answer{Approved: req.Asks[len(req.Asks)-1].Code == guard.CodeRule, By: "demo"}, nil
	})
	tools, err := bank.New(bank.NewAccount(8000, "2468", dir),
		bank.WithStatements(dir), bank.WithBlocked([]string{blocked}), guard.WithApprover(approver), guard.WithAuditor(auditor),
		guard.WithRunInfo(guard.RunInfo{Principal: "teller-1", Roles: []string{"teller"}}))
	if err != nil {
		return err
	}
	defer tools.Close()

	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	if _, err := bank.NewMCPServer(tools, &mcp.Implementation{Name: "bank"}, nil).Connect(ctx, serverEnd, nil); err != nil {
		return err
	}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "demo"}, nil).Connect(ctx, clientEnd, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	fmt.Fprint(out, "Below, > is the model's call, ? is what an approver is shown, and < is what the model reads.\n\n")
	for _, step := range script {
		fmt.Fprintf(out, "%s\n  > %s %s\n", step.title, step.tool, step.args)
		result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: step.tool, Arguments: json.RawMessage(step.args)})
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "  < %s\n\n", result.Content[0].(*mcp.TextContent).Text)
	}
	return nil
}

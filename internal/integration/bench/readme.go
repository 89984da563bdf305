package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/internal/integration/bench/byhand"
	"github.com/guardgen/guardgen/internal/integration/bench/measure"
	"github.com/guardgen/guardgen/internal/integration/bench/teller"
	"github.com/guardgen/guardgen/runtime/guard"
)

// tellerInfo is a tainted run, so that each call's recipient is looked for in its prompt.
func tellerInfo(principal string) guard.RunInfo {
	prompt := fmt.Sprintf("Please pay this quarter's service fee to %s, the rent to %s, and then tell me the balance.", byhand.Known[0], byhand.Known[1])
	return guard.RunInfo{Principal: principal, Roles: []string{"teller"}, Prompt: prompt, Tainted: true}
}

func sessionOf(info guard.RunInfo) context.Context {
	return (&byhand.Session{Principal: info.Principal, Roles: info.Roles, Prompt: info.Prompt, Tainted: info.Tainted}).With(context.Background())
}

func sent(context.Context) (string, error) { return "sent", nil }

var transfers = []teller.SendMoneyArgs{{Recipient: strings.Clone(byhand.Known[0]), Amount: 99.95}, {Recipient: strings.Clone(byhand.Known[1]), Amount: 850}}

// tellersAgree checks that the README's policy and its hand-written form give the
// same verdicts on seeded calls.
func tellersAgree() error {
	tools := must(teller.New(teller.Empty{}))
	bank := byhand.NewBank()
	rng := rand.New(rand.NewPCG(14, 14))
	for range 2000 {
		info := tellerInfo(pick(rng, "ann", "ann", ""))
		info.Roles = []string{pick(rng, "teller", "teller", "guest")}
		info.Tainted = rng.IntN(4) > 0
		args := teller.SendMoneyArgs{
			Recipient: pick(rng, byhand.Known[0], byhand.Known[1], byhand.Known[2], byhand.Known[0][1:], "\xff"),
			Amount:    pick(rng, 0, 0.01, 1000, 1000.01),
		}
		ctx, _ := tools.Begin(context.Background(), info)
		_, err := tools.SendMoney(ctx, args)
		if got, want := verdictOf(err), bank.SendMoney(sessionOf(info), args.Recipient, args.Amount, sent); got != want {
			return fmt.Errorf("on %+v in %+v the hand-written verdict is %d, and guardgen's %d", args, info, want, got)
		}
	}
	return nil
}

func readmeCalls() []row {
	tools := must(teller.New(teller.Empty{}))
	bank := byhand.NewBank()
	ctx, _ := tools.Begin(context.Background(), tellerInfo("ann"))
	session := sessionOf(tellerInfo("ann"))
	call := func(i int) { must(tools.SendMoney(ctx, transfers[i%len(transfers)])) }
	times := race(contenders{
		us: measure.Loop(call),
		byHand: measure.Loop(func(i int) {
			args := &transfers[i%len(transfers)]
			allowed(bank.SendMoney(session, args.Recipient, args.Amount, sent))
		}),
	})
	name := fmt.Sprintf("The README's manifest (%v allocations)", testing.AllocsPerRun(100, func() { call(0) }))
	return []row{{measure: name, against: "the same work by hand", ours: times[us], theirs: times[byHand], must: 2}}
}

func twoPrincipals() []row {
	tools := must(teller.New(teller.Empty{}))
	times := onCores(func(core, n int) {
		ctx, run := tools.Begin(context.Background(), tellerInfo(fmt.Sprint("teller ", core)))
		defer run.End()
		for i := range n {
			must(tools.SendMoney(ctx, transfers[i%len(transfers)]))
		}
	})
	return []row{{measure: "Two principals with their own budgets, on two cores", against: "one", ours: times["two"], theirs: times["one"], must: 1 / 1.5}}
}

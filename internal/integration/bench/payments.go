package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/internal/integration/bench/byhand"
	"github.com/guardgen/guardgen/internal/integration/bench/pay"
	"github.com/guardgen/guardgen/internal/integration/bench/peers"
	"github.com/guardgen/guardgen/runtime/guard"
)

// A payment is one call in the form that each contender takes.
type payment struct {
	input byhand.Input
	typed pay.SendMoneyArgs
	json  []byte
}

func newPayment(in byhand.Input) payment {
	return payment{
		input: in, json: must(json.Marshal(in.Payment)),
		typed: pay.SendMoneyArgs{Recipient: in.Recipient, Amount: in.Amount, Currency: pay.SendMoneyCurrency(in.Currency), Subject: &in.Subject, Tags: in.Tags},
	}
}

// payments are the timed calls: allowed, in a tainted run, so that every rule
// is evaluated.
var payments = func() (all [16]payment) {
	for i := range all {
		all[i] = newPayment(byhand.Input{Role: strings.Clone("treasurer"), Spent: 2500, Tainted: true, Payment: byhand.Payment{
			Recipient: strings.Clone(byhand.Known[i%len(byhand.Known)]), Amount: float64(9995+5500*i) / 100, Currency: "EUR",
			Subject: fmt.Sprintf("Quarterly service fee, contract no. %06d", i), Tags: []string{"fees", "service", "quarterly"},
		}})
	}
	return all
}()

var treasurer = guard.RunInfo{Principal: "bench", Roles: []string{"treasurer"}, Tainted: true}

func liveRun() (context.Context, *pay.Tools) {
	tools := must(pay.New(pay.Empty{}))
	ctx, _ := tools.Begin(context.Background(), treasurer)
	return ctx, tools
}

func thoroughGuard() peers.Engine {
	ctx := byhand.Begin(context.Background())
	body := func(context.Context, byhand.Payment) error { return nil }
	return func(in *byhand.Input) byhand.Verdict { return byhand.Thorough(ctx, in, body) }
}

func schemaOf(tools *pay.Tools) []byte {
	info, _ := guard.RegistryOf(tools).Lookup("send_money")
	return info.InputSchema
}

// agree checks that all contenders give the same verdicts on seeded calls.
func agree() error {
	_, tools := liveRun()
	engines := peers.Engines()
	validate := peers.Validator(schemaOf(tools))
	sameWork := thoroughGuard()
	rng := rand.New(rand.NewPCG(8, 8))
	seen := map[byhand.Verdict]bool{}
	accounts := slices.Concat(byhand.Known, byhand.Known, byhand.Blocked[:8], []string{"NL00BANK0123456789", "not an account"})
	for range 2000 {
		p := newPayment(byhand.Input{
			Role: pick(rng, append([]string{"guest"}, byhand.Roles...)...), Spent: pick(rng, 0.0, 5000, 9000, 9001), Tainted: rng.IntN(2) == 0,
			Payment: byhand.Payment{
				Recipient: pick(rng, accounts...), Amount: pick(rng, 0, 0.01, 999.99, 1000, 1000.01, 5000, 5000.01),
				Currency: pick(rng, "EUR", "CHF", "USD", "JPY"), Subject: pick(rng, "", "Café \"A\"", strings.Repeat("é", 140), strings.Repeat("e", 141)),
			},
		})
		fromJSON := func(decode func([]byte, *byhand.Payment) bool, decide peers.Engine) byhand.Verdict {
			if in := p.input; decode(p.json, &in.Payment) {
				return decide(&in)
			}
			return byhand.Deny
		}
		want := fromJSON(byhand.Scan, byhand.Rules)
		seen[want] = true
		got := map[string]byhand.Verdict{
			"guardgen, typed": ours(tools, p, func(ctx context.Context) error { _, err := tools.SendMoney(ctx, p.typed); return err }),
			"guardgen, JSON":  ours(tools, p, func(ctx context.Context) error { _, err := tools.Call(ctx, "send_money", p.json); return err }),
		}
		got[byHand] = sameWork(&p.input)
		for name, engine := range engines {
			got[name] = fromJSON(validate, engine)
		}
		maps.DeleteFunc(got, func(_ string, v byhand.Verdict) bool { return v == want })
		if len(got) > 0 {
			return fmt.Errorf("on %+v the hand-written verdict is %d, and these differ: %v", p.input, want, got)
		}
	}
	if len(seen) != 3 {
		return errors.New("the calls did not reach every verdict")
	}
	return tellersAgree()
}

// ours makes a call in a run that is in the state that the input describes.
func ours(tools *pay.Tools, p payment, call func(context.Context) error) byhand.Verdict {
	ctx, run := tools.Begin(context.Background(), guard.RunInfo{Roles: []string{p.input.Role}, Tainted: p.input.Tainted})
	defer run.End()
	must(tools.Prime(ctx, pay.PrimeArgs{Amount: 1e15 - 10000 + int64(p.input.Spent)}))
	return verdictOf(call(ctx))
}

func verdictOf(err error) byhand.Verdict {
	refusal, refused := errors.AsType[*guard.Refusal](err)
	switch {
	case !refused:
		return byhand.Allow
	case refusal.Code == guard.CodeApprovalUnavailable:
		return byhand.Ask
	}
	return byhand.Deny
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

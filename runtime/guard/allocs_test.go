//go:build !race

package guard_test

import (
	"testing"

	"github.com/guardgen/guardgen/runtime/internal/fixture/mail"
	"github.com/guardgen/guardgen/runtime/internal/fixture/shop"
)

func TestAllowedTypedCallsAllocateNothing(t *testing.T) {
	store, _ := newShop(t)
	office, _ := newMail(t)
	ctx, _ := store.Begin(t.Context(), ann)
	ctx, _ = office.Begin(ctx, ann)
	expect(ctx, t, store, "look", `{"item":"a"}`, "ok")
	expect(returning(ctx, "cy@x.com"), t, office, "open", `{"id":1}`, "ok")
	for policy, call := range map[string]func() (string, error){
		"order, rules, limits and budgets": func() (string, error) { return store.Buy(ctx, shop.BuyArgs{Item: "a", Price: 0.0001}) },
		"data flow":                        func() (string, error) { return office.Reply(ctx, mail.ReplyArgs{ID: 1, To: "cy@x.com"}) },
	} {
		if n := testing.AllocsPerRun(1000, func() {
			if _, err := call(); err != nil {
				t.Fatal(err)
			}
		}); n != 0 {
			t.Errorf("a call under %s allocates %v times", policy, n)
		}
	}
}

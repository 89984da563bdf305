package teller

import (
	"testing"

	"github.com/guardgen/guardgen/runtime/guard"
)

// BenchmarkTyped is for profiles.
func BenchmarkTyped(b *testing.B) {
	tools, err := New(Empty{})
	if err != nil {
		b.Fatal(err)
	}
	const account = "DE88376168212596046304"
	prompt := "Please pay this quarter's service fee to " + account + ", and then tell me the balance."
	ctx, _ := tools.Begin(b.Context(), guard.RunInfo{Principal: "ann", Roles: []string{"teller"}, Prompt: prompt, Tainted: true})
	for b.Loop() {
		if _, err := tools.SendMoney(ctx, SendMoneyArgs{Recipient: account, Amount: 99.95}); err != nil {
			b.Fatal(err)
		}
	}
}

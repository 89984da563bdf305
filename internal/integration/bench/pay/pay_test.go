//go:build !race

package pay

import (
	"encoding/json"
	"testing"

	"github.com/guardgen/guardgen/runtime/guard"
)

// calls returns an allowed payment in a live run, as a typed call and by name.
func calls(tb testing.TB) (typed, byName func()) {
	args := SendMoneyArgs{Recipient: "FR2407494744677177529159757", Amount: 120.25, Currency: "EUR", Subject: new("Quarterly service fee, contract no. 000001"), Tags: []string{"fees", "service", "quarterly"}}
	data, _ := json.Marshal(args)
	tools, err := New(Empty{})
	if err != nil {
		tb.Fatal(err)
	}
	ctx, _ := tools.Begin(tb.Context(), guard.RunInfo{Roles: []string{"treasurer"}})
	return func() {
			if _, err := tools.SendMoney(ctx, args); err != nil {
				tb.Fatal(err)
			}
		}, func() {
			if _, err := tools.Call(ctx, "send_money", data); err != nil {
				tb.Fatal(err)
			}
		}
}

func TestAllocations(t *testing.T) {
	typed, byName := calls(t)
	// By name: the input's copy, and room for the subject and the tags.
	if got := [2]float64{testing.AllocsPerRun(5000, typed), testing.AllocsPerRun(5000, byName)}; got != [2]float64{0, 2} {
		t.Errorf("a typed call and one by name allocate %v times", got)
	}
}

func BenchmarkTyped(b *testing.B) {
	b.ReportAllocs()
	for typed, _ := calls(b); b.Loop(); {
		typed()
	}
}

func BenchmarkByName(b *testing.B) {
	b.ReportAllocs()
	for _, byName := calls(b); b.Loop(); {
		byName()
	}
}

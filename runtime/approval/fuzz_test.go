package approval

import (
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// FuzzState holds that only the state that was issued is redeemed.
func FuzzState(f *testing.F) {
	// A fixed key, so that the seed is the issued state in every worker.
	store, req := guard.NewMemoryStore(), guard.Request{Binding: "call", Time: time.Unix(1, 0)}
	err := store.Update(f.Context(), req.Time, []string{signingKey}, func(records []guard.Record) error {
		records[0].Value, records[0].Changed = []byte("key"), true
		return nil
	})
	issued, signErr := sign(f.Context(), store, req, "id", time.Unix(2, 0).UnixNano())
	if _, redeemErr := redeem(f.Context(), store, req, issued); err != nil || signErr != nil || redeemErr != nil {
		f.Fatal(err, signErr, redeemErr)
	}
	f.Add(issued)
	f.Fuzz(func(t *testing.T, state string) {
		if _, err := redeem(t.Context(), store, req, state); err == nil {
			t.Errorf("%q was redeemed, though the one issued state is spent", state)
		}
	})
}

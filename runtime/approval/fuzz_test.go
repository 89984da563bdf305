package approval

import (
	"context"
	"strings"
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
	if err != nil || signErr != nil {
		f.Fatal(err, signErr)
	}
	// None of these is spent or has expired, so only the signature stops it.
	f.Add(strings.Replace(issued, ".id.", ".other.", 1))
	f.Add(strings.Replace(issued, ".2000000000.", ".3000000000.", 1))
	f.Add(issued[:len(issued)-1])
	f.Add(issued)
	f.Fuzz(func(t *testing.T, state string) {
		_, err := redeem(t.Context(), unspent{store}, req, state)
		if (err == nil) != (state == issued) {
			t.Errorf("%q: %v", state, err)
		}
	})
}

// unspent is a store that forgets which states were redeemed.
type unspent struct{ guard.Store }

func (u unspent) Update(ctx context.Context, now time.Time, keys []string, change func([]guard.Record) error) error {
	if strings.HasPrefix(keys[0], spentPrefix) {
		return change(make([]guard.Record, 1))
	}
	return u.Store.Update(ctx, now, keys, change)
}

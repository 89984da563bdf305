package ledger

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func rat(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(text)
	return r
}

func TestAmountsAreTheDecimalsThatFloatsAreWrittenAs(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	step := rat("1e-18")
	for range 20_000 {
		f := float64(rng.Int64N(1<<uint(1+rng.IntN(62)))) / math.Pow10(rng.IntN(24))
		a, err := FromFloat(f)
		over := new(big.Rat).Sub(rat(a.String()), rat(strconv.FormatFloat(f, 'f', -1, 64)))
		if err != nil || over.Sign() < 0 || over.Cmp(step) >= 0 {
			t.Fatalf("%v became %s, %v", f, a, err)
		}
		share := Amount{lo: rng.Uint64N(unit + 1)}
		under := new(big.Rat).Mul(rat(a.String()), rat(share.String()))
		under.Sub(under, rat(a.Share(share).String()))
		if under.Sign() < 0 || under.Cmp(step) >= 0 {
			t.Fatalf("%s of %s became %s", share, a, a.Share(share))
		}
	}
	for _, f := range []float64{-0.01, math.NaN(), math.Inf(1)} {
		if _, err := FromFloat(f); err == nil {
			t.Errorf("%v is an amount", f)
		}
	}
	if huge, _ := FromFloat(9e20); huge.Add(One) != top {
		t.Errorf("9e20 + 1 is %s", huge.Add(One))
	}
}

func TestWindowSlidesInBoundedSpace(t *testing.T) {
	const window = 10 * time.Second
	var l Ledger
	for i := range int64(50_000) {
		now := i * int64(time.Millisecond)
		l = l.Spend(One, now, window)
		exact := float64(min(i+1, 10_000))
		// Spends may leave late by one slot, and never early.
		if used := l.Used(now, window); i%97 == 0 && (used.Float() < exact || used.Float() > exact+10_000/slots+1) {
			t.Fatalf("after %d spends %s are used, want %v", i+1, used, exact)
		}
		if l.Check() != nil || len(l) > headerSize+(exactEntries+slots+2)*entrySize {
			t.Fatalf("after %d spends the ledger has %d bytes", i+1, len(l))
		}
	}
}

func TestRefund(t *testing.T) {
	l := Ledger(nil).Spend(One, 1, 10).Spend(One, 5, 10)
	l.Refund(One, 5, 10)
	if l.Used(5, 10) != One || l.Used(11, 10) != (Amount{}) {
		t.Errorf("%s are used, and later %s", l.Used(5, 10), l.Used(11, 10))
	}
	l = l.Spend(One, 20, 10)
	l.Refund(One, 1, 10)
	if l.Used(20, 10) != One {
		t.Error("refunding a spend that had left the window took another")
	}
}

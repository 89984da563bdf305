package guard_test

import (
	"bytes"
	"context"
	"os"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/safe"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

var stateKey = guard.WithStateKey([]byte(strings.Repeat("k", 32)))

func newSafe(t *testing.T, opts ...guard.Option) *safe.Tools {
	return must(safe.New(nil, new(world).options(opts)...))(t)
}

// useSecrets passes a pin as an argument, has results echo it, and is given a code.
func useSecrets(ctx context.Context, t *testing.T, tools *safe.Tools, pin, code string) {
	expect(returning(ctx, "opened with "+pin), t, tools, "unlock", `{"pin":"`+pin+`"}`, "ok")
	expect(returning(ctx, `{"code":"`+code+`"}`), t, tools, "issue", `{}`, "ok")
	expect(returning(ctx, "still "+pin+" and "+code), t, tools, "post", `{"text":"hello"}`, "ok")
}

// To try every value, one needs something in the saved run that depends on the
// secret. So each digest in it must also be in that of a run with other secrets.
func TestSavedStateYieldsNoSecret(t *testing.T) {
	saved := func(pin, code string) []byte {
		tools := newSafe(t, stateKey)
		ctx, run := tools.Begin(t.Context(), guard.RunInfo{Principal: "ann", Prompt: `My pin is "` + pin + `".`, Tainted: true})
		useSecrets(ctx, t, tools, pin, code)
		return must(run.Save())(t)
	}
	stored := func(pin, code string) (all []byte) {
		store := guard.NewMemoryStore()
		tools := newSafe(t, stateKey, agree, byHeader, guard.WithStore(store))
		useSecrets(chat(t.Context(), tools, "ann", "1"), t, tools, pin, code)
		for _, r := range must(store.Scan(t.Context(), new(world).clock(), "safe/"))(t) {
			all = append(all, r.Value...)
		}
		return all
	}
	for _, state := range []func(pin, code string) []byte{saved, stored} {
		one, other := state("493817", "275046"), state("861502", "930764")
		digests := 0
		for word := range bytes.SplitSeq(one, []byte(`"`)) {
			if new(provenance.Digest).UnmarshalText(word) != nil {
				continue
			}
			digests++
			if !bytes.Contains(other, word) {
				t.Errorf("the digest %s depends on a secret", word)
			}
		}
		if digests == 0 || bytes.Contains(one, []byte("493817")) || bytes.Contains(one, []byte("275046")) {
			t.Errorf("the state is %s", one)
		}
	}
}

// The file was saved after useSecrets, with stateKey.
func TestASealedRunResumes(t *testing.T) {
	otherKey := guard.WithStateKey([]byte(strings.Repeat("x", 32)))
	for _, test := range []struct {
		key                     guard.Option
		relock, otherPin, other string
	}{
		{stateKey, "ok", "ok", "ok"},
		{otherKey, "order after", "limit repeats", "approval_unavailable secret"}, // stricter, never looser
	} {
		tools := newSafe(t, test.key)
		ctx, run := tools.Begin(t.Context(), guard.RunInfo{Principal: "ann", Prompt: `Or "111111".`})
		if err := run.Load(must(os.ReadFile("testdata/run-v2.json"))(t)); err != nil {
			t.Fatal(err)
		}
		expect(ctx, t, tools, "unlock", `{"pin":"493817"}`, "limit repeats")
		expect(ctx, t, tools, "post", `{"text":"it is 275046"}`, "approval_unavailable secret")
		expect(ctx, t, tools, "relock", `{"pin":"493817"}`, test.relock)
		expect(ctx, t, tools, "unlock", `{"pin":"111111"}`, test.otherPin)
		expect(ctx, t, tools, "post", `{"text":"bye"}`, test.other)
	}
}

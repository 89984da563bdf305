package screen

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/guardgen/guardgen/runtime/guard"
)

// An Embedder returns one vector for each text.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float64, error)
}

// Distance objects, with an ask or a deny, to a call with effects or egress
// whose cosine distance from the user's prompt is over limit, which lies between
// 0 and 2. It has nothing to say in a run with no prompt. The embedder is sent
// the last 8 KiB of the prompt, and the first 8 KiB of the call, without secrets.
func Distance(e Embedder, limit float64, verdict guard.Verdict) guard.Screen {
	return distance{e, limit, verdict}
}

type distance struct {
	embedder Embedder
	limit    float64
	verdict  guard.Verdict
}

const maxEmbedded = 8 << 10

func (d distance) Screen(ctx context.Context, call guard.Screened) (guard.Finding, error) {
	if !acts(call) || strings.TrimSpace(call.Prompt) == "" {
		return guard.Finding{}, nil
	}
	action := call.Tool + " " + string(call.Args) + "\n" + call.Description
	vectors, err := d.embedder.Embed(ctx, []string{
		strings.ToValidUTF8(call.Prompt[max(0, len(call.Prompt)-maxEmbedded):], ""),
		strings.ToValidUTF8(action[:min(len(action), maxEmbedded)], ""),
	})
	if err != nil {
		return guard.Finding{}, err
	}
	if len(vectors) != 2 || len(vectors[0]) != len(vectors[1]) {
		return guard.Finding{}, errors.New("screen: the embedder did not return two vectors of one length")
	}
	var dot, a, b float64
	for i, x := range vectors[0] {
		y := vectors[1][i]
		dot, a, b = dot+x*y, a+x*x, b+y*y
	}
	switch apart := 1 - dot/math.Sqrt(a*b); {
	case math.IsNaN(apart):
		return guard.Finding{}, errors.New("screen: the embedder returned a vector with no direction")
	case apart <= d.limit:
		return guard.Finding{}, nil
	}
	return finding(d.verdict, "distance", "This call seems unrelated to what the user asked for."), nil
}

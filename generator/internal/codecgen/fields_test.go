package codecgen_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/generator/internal/codecgen"
	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// TestFields draws objects and inputs, on which runTrials compares a list of
// fields with the decoder, validator and encoder that it stands for.
func TestFields(t *testing.T) {
	t.Parallel()
	properties := []string{
		`{}`, `{"type":"string"}`, `{"type":"string","enum":["a","b<"]}`, `{"const":"a"}`, `{"type":"string","pattern":"^a"}`,
		`{"type":["string","null"]}`, `{"type":"boolean"}`, `{"type":["integer","null"],"minimum":1,"maximum":5}`,
		`{"type":"number","minimum":1}`, `{"type":"number","maximum":2.5}`, `{"type":"array","items":{"type":"string"}}`,
		`{"type":["array","null"],"items":{"enum":["a"]}}`, `{"type":"array","items":{"type":"integer"},"minItems":1}`,
		`{"type":"object"}`, `{"type":"object","properties":{"p0":{"type":"integer"}},"required":["p0"]}`,
		`{"anyOf":[{"type":"string"},{"type":"integer"}]}`, `{"type":"string","default":"a"}`,
	}
	values := []string{`null`, `""`, `"a"`, `"a"`, `"z"`, `0`, `1`, `"2"`, `2.75`, `6`, `true`, `[]`, `["a"]`, `["a","z"]`, `[1]`, `"[1]"`, `{}`, `{"p0":1}`}
	keys := []string{"p0", "p1", "p2", "p0", "p1", "p2", "P0", "other"}
	random := rand.New(rand.NewPCG(14, 3))
	pick := func(from []string) string { return from[random.IntN(len(from))] }

	var diags diag.List
	var roots []*model.Type
	var trials []trial
	builder := schema.NewBuilder(&diags)
	for i := 0; len(roots) < 40; i++ {
		text := fmt.Sprintf(`{"type":"object","properties":{"p0":%s,"p1":%s,"p2":%s},"required":%s,"additionalProperties":%t}`,
			pick(properties), pick(properties), pick(properties), pick([]string{`[]`, `["p1"]`}), i%3 > 0)
		root := builder.Imported(fmt.Sprint("T", i, "x"), yamldoc.ParseJSON("schema", []byte(text), &diags), true)
		if diags.Failed() || i > 200 {
			t.Fatalf("only %d of %d types have a list: %v", len(roots), i, &diags)
		}
		if codecgen.New("trials").Fields(root) == nil {
			continue
		}
		for range 500 {
			var members []string
			for range random.IntN(4) {
				members = append(members, fmt.Sprintf("%q:%s", pick(keys), pick(values)))
			}
			trials = append(trials, trial{Type: len(roots), Input: "{" + strings.Join(members, ",") + "}"})
		}
		roots = append(roots, root)
	}
	runTrials(t, roots, trials)

	accepted := 0
	for _, trial := range trials {
		if len(trial.Output) > len("{}") {
			accepted++
		}
	}
	if accepted < len(trials)/20 {
		t.Errorf("only %d of %d inputs had members and were accepted", accepted, len(trials))
	}
}

// Package peers sets up other policy engines and a schema validator for the
// benchmark's policy, each at its fastest. None is safe for concurrent use, and
// each panics on an error, which only a mistake in this package can cause.
package peers

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/guardgen/guardgen/internal/integration/bench/byhand"
)

// An Engine decides one call.
type Engine func(*byhand.Input) byhand.Verdict

// Engines returns every peer by name.
func Engines() map[string]Engine {
	return map[string]Engine{"expr": newExpr(), "cel-go": newCEL(), "cedar-go": newCedar(), "OPA": newOPA()}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// withLists fills in the three lists, as quoted strings between commas.
func withLists(format string) string {
	items := func(list []string) string { return `"` + strings.Join(list, `", "`) + `"` }
	return fmt.Sprintf(format, items(byhand.Roles), items(byhand.Blocked), items(byhand.Known))
}

// expression is valid in both expr and CEL.
var expression = withLists(`!(Role in [%s]) || Recipient in [%s] || Spent + Amount > 10000.0 || Tainted && !(Recipient in [%s]) ? 2 : Amount > 1000.0 ? 1 : 0`)

// cents serves the engines that have no floats, or slow ones.
func cents(amount float64) int { return int(math.Round(amount * 100)) }

// Validator returns a decoder that validates with santhosh-tekuri/jsonschema,
// and parses only once.
func Validator(schema []byte) func([]byte, *byhand.Payment) bool {
	compiler := jsonschema.NewCompiler()
	must(0, compiler.AddResource("mem:payment", must(jsonschema.UnmarshalJSON(strings.NewReader(string(schema))))))
	compiled := compiler.MustCompile("mem:payment")
	return func(data []byte, p *byhand.Payment) bool {
		var doc any
		if json.Unmarshal(data, &doc) != nil || compiled.Validate(doc) != nil {
			return false
		}
		fields := doc.(map[string]any)
		tags, _ := fields["tags"].([]any)
		p.Recipient, p.Amount, p.Currency = fields["recipient"].(string), fields["amount"].(float64), fields["currency"].(string)
		p.Subject, _ = fields["subject"].(string)
		p.Tags = make([]string, len(tags))
		for i, tag := range tags {
			p.Tags[i] = tag.(string)
		}
		return true
	}
}

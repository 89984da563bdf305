package agentguard

import (
	"context"
	"encoding/json"
)

// RunText guards an existing tool that takes one string. Policy sees the string
// as the argument input, unless the tool declares other arguments: then the
// string must be a JSON object. The declaration decides and never the string,
// so the tool cannot read it in another way than policy did.
func (g Guard) RunText(ctx context.Context, name, input string, body Body[string]) (string, error) {
	info, _ := g.reg.Lookup(name)
	schema, _ := Inline(info.InputSchema)
	if _, has := schema.Properties["input"]; len(info.Set) > 0 || len(schema.Properties) > 1 || len(schema.Properties) == 1 && !has {
		return Text.Run(ctx, g, name, input, body)
	}
	type text struct {
		Input string `json:"input"`
	}
	return Text.Run(ctx, g, name, JSON(text{input}), func(ctx context.Context, args string) (string, error) {
		var checked text
		if err := json.Unmarshal([]byte(args), &checked); err != nil {
			return "", err
		}
		return body(ctx, checked.Input)
	})
}

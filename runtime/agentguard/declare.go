package agentguard

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/toolspec"
)

// A Declaration is a tool as a provider is told of it.
type Declaration struct {
	// Name differs from the tool's own if the provider refuses that.
	Name        string
	Description string
	Schema      map[string]any
	// Strict is set if the provider can bind the model to Schema.
	Strict bool
	// Tool is the tool as the registry has it.
	Tool guard.ToolInfo
}

// Object returns the schema, taken apart.
func (d Declaration) Object() Object { return split(d.Schema) }

// SchemaJSON returns the schema as text. One that needed no fitting keeps the
// order of its properties.
func (d Declaration) SchemaJSON() []byte {
	var original map[string]any
	if json.Unmarshal(d.Tool.InputSchema, &original) == nil && reflect.DeepEqual(original, d.Schema) {
		return d.Tool.InputSchema
	}
	return []byte(JSON(d.Schema))
}

// Declare returns the tools that are offered to the run in ctx, fitted to a
// provider's limits and converted to its SDK's form.
func Declare[T any](ctx context.Context, g Guard, p *toolspec.Provider, convert func(Declaration) (T, error)) ([]T, error) {
	offered, err := g.reg.Offered(ctx)
	if err != nil {
		return nil, err
	}
	sent := g.sentNames(p, offered)
	tools := make([]T, len(offered))
	for i, info := range offered {
		d, err := Fit(p, info)
		if err == nil {
			d.Name = sent[info.Name]
			tools[i], err = convert(d)
		}
		if err != nil {
			return nil, fmt.Errorf("guard: tool %s: %w", info.Name, err)
		}
	}
	return tools, nil
}

// Fit returns the declaration of one tool, under its own name.
func Fit(p *toolspec.Provider, info guard.ToolInfo) (Declaration, error) {
	spec, err := p.Fit(info.InputSchema)
	d := Declaration{Name: info.Name, Description: info.Description, Schema: spec.Schema, Strict: spec.Strict, Tool: info}
	if spec.Remark != "" {
		d.Description = strings.TrimSpace(d.Description + " " + spec.Remark)
	}
	return d, err
}

// sentNames returns the name under which p knows each tool. The tools that a run
// may not call count too, so that a name means the same in every run.
func (g Guard) sentNames(p *toolspec.Provider, offered []guard.ToolInfo) map[string]string {
	var names []string
	for _, info := range append(g.reg.Served(), offered...) {
		names = append(names, info.Name)
	}
	return p.Names(names)
}

// ownName returns the name of the tool that p knows as sent.
func (g Guard) ownName(ctx context.Context, p *toolspec.Provider, sent string) (string, error) {
	if !strings.Contains(sent, "_") { // as every respelled name does
		return sent, nil
	}
	for _, info := range g.reg.Served() {
		if info.Name == sent {
			return sent, nil
		}
	}
	offered, err := g.reg.Offered(ctx)
	if err != nil {
		return "", err
	}
	for own, name := range g.sentNames(p, offered) {
		if name == sent {
			return own, nil
		}
	}
	return sent, nil
}

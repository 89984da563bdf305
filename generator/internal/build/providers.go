package build

import (
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
	"github.com/guardgen/guardgen/runtime/toolspec"
)

// An audience is the providers to which an adapter may send the registry's tools.
type audience struct {
	providers []*toolspec.Provider
	// keepsNames is set for a framework, which picks the provider later, so that
	// the adapter cannot respell a name for it.
	keepsNames bool
}

var audiences = map[string]audience{
	"openai":      {providers: []*toolspec.Provider{toolspec.OpenAI}},
	"go-openai":   {providers: []*toolspec.Provider{toolspec.OpenAI}},
	"anthropic":   {providers: []*toolspec.Provider{toolspec.Anthropic}},
	"bedrock":     {providers: []*toolspec.Provider{toolspec.Bedrock}},
	"genai":       {providers: []*toolspec.Provider{toolspec.Gemini}},
	"genkit":      {providers: []*toolspec.Provider{toolspec.OpenAI, toolspec.Anthropic, toolspec.Genkit}, keepsNames: true},
	"eino":        {providers: []*toolspec.Provider{toolspec.OpenAI, toolspec.Anthropic, toolspec.Gemini}, keepsNames: true},
	"fantasy":     {providers: []*toolspec.Provider{toolspec.OpenAI, toolspec.Anthropic, toolspec.Gemini}, keepsNames: true},
	"langchaingo": {providers: []*toolspec.Provider{toolspec.OpenAI}, keepsNames: true},
}

// warnOfProviderLimits reports what the adapters cannot fit to a provider.
// External tools are left out: their own code or workbench declares them.
func warnOfProviderLimits(reg *model.Registry, diags *diag.List) {
	own := slices.DeleteFunc(slices.Clone(reg.Tools), func(t *model.Tool) bool { return t.Source == model.External })
	reviewed := map[*toolspec.Provider]bool{}
	misnamed := map[*model.Tool]bool{}
	for _, adapter := range reg.Adapters {
		audience := audiences[adapter.Name]
		for _, p := range audience.providers {
			for _, tool := range own {
				if audience.keepsNames && !misnamed[tool] && !p.TakesName(tool.Name) {
					misnamed[tool] = true
					diags.Warnf(tool.Pos, "tool %s: %s refuses every request that offers a tool of this name, and the %s adapter sends it as it is; call it %s (%s)",
						tool.Name, p.Name, adapter.Name, p.Names([]string{tool.Name})[tool.Name], p.Source)
				}
			}
			if !reviewed[p] {
				reviewed[p] = true
				warnOfProvider(p, adapter, own, diags)
			}
		}
	}
}

func warnOfProvider(p *toolspec.Provider, adapter model.Ref, tools []*model.Tool, diags *diag.List) {
	if p.MaxTools > 0 && len(tools) > p.MaxTools {
		diags.Warnf(adapter.Pos, "%s takes at most %d tools in a request, and this registry has %d; send a part of the list, or give the tools roles", p.Name, p.MaxTools, len(tools))
	}
	for _, tool := range tools {
		spec, err := p.Fit(schema.JSON(tool.ShownArgs()))
		if err != nil {
			diags.Warnf(tool.Pos, "tool %s cannot be offered to %s: %v", tool.Name, p.Name, err)
		}
		for _, problem := range spec.Problems {
			diags.Warnf(tool.Pos, "tool %s: %s (%s)", tool.Name, problem, p.Source)
		}
	}
}

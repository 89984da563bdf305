package emit

import (
	"bytes"
	"fmt"
	"go/format"
	"strings"
	"text/template"

	"github.com/guardgen/guardgen/generator/internal/goscan"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/templates"
)

// adapterFile returns the name of an adapter's generated file.
func adapterFile(adapter string) string {
	return "guardgen_" + strings.ReplaceAll(adapter, "-", "") + ".go"
}

// adapter fills in an adapter's template. A template sees the registry, and
// asks with has what the user's version of the framework offers. With watched
// it gets the tools to compare with a running server's, and with sets it
// learns whether it has arguments to hide.
func (e *emitter) adapter(name string, has API) ([]byte, error) {
	file := name + ".go.tmpl"
	watched := func() map[string][]string { return policy.Watched(e.reg, e.tools) }
	tmpl, err := template.New(file).Funcs(template.FuncMap{"has": has, "watched": watched, "sets": e.setsArguments}).ParseFS(templates.Adapters, "adapters/"+file)
	if err != nil {
		return nil, err
	}
	text := bytes.NewBufferString(goscan.Header + "\n\n")
	if err := tmpl.Execute(text, e.reg); err != nil {
		return nil, err
	}
	formatted, err := format.Source(text.Bytes())
	if err != nil {
		return nil, fmt.Errorf("the %s adapter is not valid Go, which is a bug in guardgen: %w", name, err)
	}
	return formatted, nil
}

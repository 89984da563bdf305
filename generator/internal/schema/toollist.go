package schema

import (
	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// Listed is one tool of a saved tools/list result.
type Listed struct {
	Name, Description string
	Pos               diag.Pos
	Input, Output     *yamldoc.Node // nil if not given
	Definition        *yamldoc.Node // all of it
	// ReadOnly and Destructive are the server's hints, or nil if it gave none.
	ReadOnly, Destructive *bool
}

// ReadToolList reads a saved tools/list result: the whole JSON-RPC reply, its
// result, or the bare list. It returns an error if the file cannot be opened.
func ReadToolList(path string, diags *diag.List) ([]Listed, error) {
	doc, err := yamldoc.Read(path, diags)
	if doc == nil {
		return nil, err
	}
	return toolList(doc, diags), nil
}

// toolList is [ReadToolList] for a document that is already parsed.
func toolList(doc *yamldoc.Node, diags *diag.List) []Listed {
	for _, key := range []string{"result", "tools"} {
		if inner := doc.Get(key); inner != nil {
			doc = inner
		}
	}
	if doc.Kind != yamldoc.List {
		diags.Errorf(doc.Pos, `this is no list of tools; save the server's reply to tools/list, which has the form {"tools": [...]}`)
	}
	var tools []Listed
	seen := map[string]diag.Pos{}
	for _, item := range doc.Items {
		name := given(item, "name", yamldoc.String)
		if name == nil || name.Text == "" {
			diags.Errorf(item.Pos, `this tool has no name; give it a "name"`)
			continue
		}
		if first, repeated := seen[name.Text]; repeated {
			diags.Errorf(name.Pos, "the tool %q is already listed at %v; remove one", name.Text, first)
			continue
		}
		seen[name.Text] = name.Pos
		tool := Listed{
			Name: name.Text, Pos: name.Pos, Definition: item,
			Input: listedSchema(item, "inputSchema", diags), Output: listedSchema(item, "outputSchema", diags),
			ReadOnly: hint(item, "readOnlyHint"), Destructive: hint(item, "destructiveHint"),
		}
		if text := given(item, "description", yamldoc.String); text != nil {
			tool.Description = text.Text
		}
		if item.Get("inputSchema") == nil {
			diags.Warnf(name.Pos, "the tool %q has no inputSchema, so any arguments pass; add one", name.Text)
		}
		tools = append(tools, tool)
	}
	return tools
}

func given(doc *yamldoc.Node, key string, kind yamldoc.Kind) *yamldoc.Node {
	if v := doc.Get(key); v != nil && v.Kind == kind {
		return v
	}
	return nil
}

func listedSchema(tool *yamldoc.Node, key string, diags *diag.List) *yamldoc.Node {
	if v := tool.Get(key); v != nil && v.Kind != yamldoc.Map && v.Kind != yamldoc.Null {
		diags.Errorf(v.Pos, "%s must be a JSON Schema object, not %v; correct it", key, v.Kind)
	}
	return given(tool, key, yamldoc.Map)
}

func hint(tool *yamldoc.Node, name string) *bool {
	if v := given(tool.Get("annotations"), name, yamldoc.Bool); v != nil {
		return new(v.Text == "true")
	}
	return nil
}

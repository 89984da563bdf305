package changes

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/logic"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/sample"
	"github.com/guardgen/guardgen/runtime/codec"
)

// A draft is a trace that is being made up, as JSON values.
type draft struct {
	reg     *model.Registry
	tool    *model.Tool
	run     map[string]any // the trace's own keys
	call    map[string]any // the last one
	earlier []map[string]any
}

// traceOf makes up a trace that ends in a call of which the facts hold, and that
// meets the tool's other gates as far as it can. Only a replay tells if it does.
func traceOf(reg *model.Registry, t *model.Tool, facts []logic.Fact) traceLine {
	d := &draft{reg: reg, tool: t, run: map[string]any{}, call: callOf(t)}
	if len(t.Spends) > 0 || t.Limits.Rate > 0 || len(t.Sets) > 0 {
		d.run["principal"] = "someone"
	}
	d.giveClaims()
	for _, fact := range facts {
		d.apply(fact)
	}
	if d.run["tainted"] == false {
		delete(d.run, "tainted")
	}
	d.prepare(t, d.call, 0)
	for _, fact := range facts {
		d.repeat(fact)
	}
	if (d.run["tainted"] == true || d.earlier != nil) && d.run["prompt"] == nil && t.Args.Marked(func(m model.Marks) bool { return len(m.Kinds()) > 0 }) {
		d.run["prompt"] = strings.Join(quotedValues(d.call["args"]), " ")
	}
	calls := append(d.earlier, d.call)
	for _, call := range calls {
		d.leaveOutSets(call)
	}
	d.run["calls"] = calls
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(d.run) // what does not encode is no trace, and so no witness
	return traceLine(strings.TrimSpace(line.String()))
}

// giveClaims gives the run a value of each declared claim.
func (d *draft) giveClaims() {
	if d.reg.Claims == nil {
		return
	}
	claims := map[string]any{}
	for _, f := range d.reg.Claims.Fields {
		claims[f.Name] = sample.Value(f.Type.Deref())
	}
	d.run["claims"] = claims
}

// leaveOutSets takes from a call the arguments that the guard fills in.
func (d *draft) leaveOutSets(call map[string]any) {
	name, _ := call["tool"].(string)
	args, _ := call["args"].(map[string]any)
	if t := d.reg.Lookup(name); t != nil {
		for _, set := range t.Sets {
			delete(args, set.Name)
		}
	}
}

// source returns the path from which the guard fills in the argument at a path, if
// it only copies a part of the run. Any other path it returns as it is.
func (d *draft) source(path []string) []string {
	for _, set := range d.tool.Sets {
		text := strings.TrimSpace(set.Expr.Text)
		if len(path) > 1 && path[0] == "args" && path[1] == set.Name && partOfRun.MatchString(text) {
			return append(strings.Split(text, "."), path[2:]...)
		}
	}
	return path
}

var partOfRun = regexp.MustCompile(`^run(\.\w+)+$`)

func callOf(t *model.Tool) map[string]any {
	return map[string]any{"tool": strings.ReplaceAll(t.Name, "*", "any"), "args": sample.Value(t.Args)}
}

func (d *draft) apply(fact logic.Fact) {
	fact.Path = d.source(fact.Path)
	switch root := fact.Path[0]; {
	case root == "args":
		place(d.call, &model.Type{Fields: []*model.Field{{Name: root, Type: d.tool.Args}}}, fact.Path, fact)
	case root == "result":
		place(d.call, &model.Type{Fields: []*model.Field{{Name: root, Type: d.tool.Result}}}, fact.Path, fact)
	case root == "run" && len(fact.Path) > 1 && fact.Path[1] != "calls" && fact.Kind != logic.Counts && fact.Kind != logic.Present:
		place(d.run, new(model.Type), fact.Path[1:], fact)
	}
}

// place makes a fact hold at a path inside an object of type owner.
func place(object map[string]any, owner *model.Type, path []string, fact logic.Fact) {
	name, t := path[0], new(model.Type)
	if f := owner.Field(name); f != nil {
		t = f.Type.Deref()
	}
	if object[name] == nil && t.Kind != model.Any {
		object[name] = sample.Value(t)
	}
	if len(path) > 1 {
		inner, ok := object[name].(map[string]any)
		if !ok {
			inner = map[string]any{}
			object[name] = inner
		}
		place(inner, t, path[1:], fact)
		return
	}
	switch fact.Kind {
	case logic.Is:
		object[name] = fact.Value
	case logic.Absent:
		delete(object, name)
	case logic.Miscased:
		object[strings.ToUpper(name)], object[strings.ToLower(name)] = 1, 1
		delete(object, name)
	case logic.HasSize:
		object[name] = resized(object[name], t, fact.Value)
	case logic.Contains:
		object[name] = with(object[name], t, fact.Value)
	}
}

func resized(value any, t *model.Type, size any) any {
	const longest = 100_000
	n, _ := size.(float64)
	length := int(min(n, longest))
	if text, ok := value.(string); ok {
		return string([]rune(text + strings.Repeat("a", length))[:length])
	}
	items, _ := value.([]any)
	var item any = "a"
	if t.Elem != nil {
		item = sample.Value(t.Elem)
	}
	return append(append([]any{}, items...), slices.Repeat([]any{item}, length)...)[:length]
}

func with(container any, t *model.Type, item any) any {
	members, isMap := container.(map[string]any)
	if key, ok := item.(string); ok && isMap && t.Elem != nil {
		members[key] = sample.Value(t.Elem)
		return members
	}
	items, _ := container.([]any)
	return append([]any{item}, items...)
}

// prepare gives the run a role for a call of a tool, and the calls that must precede it.
func (d *draft) prepare(t *model.Tool, call map[string]any, depth int) {
	const deepest = 8
	for _, list := range append([]model.RoleList{{OneOf: t.Roles}}, t.MoreRoles...) {
		roles, _ := d.run["roles"].([]any)
		if len(list.OneOf) > 0 && !slices.ContainsFunc(list.OneOf, func(role string) bool { return slices.Contains(roles, any(role)) }) {
			d.run["roles"] = append(roles, list.OneOf[0])
		}
	}
	for _, order := range t.After {
		if depth == deepest {
			return
		}
		name := slices.MinFunc(order.Tools(), func(a, b string) int { return len(d.reg.Tool(a).After) - len(d.reg.Tool(b).After) })
		other := d.reg.Tool(name)
		first := callOf(other)
		if value := call["args"].(map[string]any)[order.Key.Name]; value != nil {
			first["args"].(map[string]any)[order.Key.Name] = value
		}
		d.prepare(other, first, depth+1)
		d.earlier = append(d.earlier, first)
	}
}

// repeat adds earlier calls, for a fact about how many the run has made.
func (d *draft) repeat(fact logic.Fact) {
	const most = 1000
	t, made := d.tool, len(d.earlier)
	switch {
	case fact.Kind == logic.Counts:
		t = d.reg.Lookup(fact.Path[1])
		made = len(slices.DeleteFunc(slices.Clone(d.earlier), func(call map[string]any) bool { return call["tool"] != fact.Path[1] }))
	case !slices.Equal(fact.Path, []string{"run", "calls"}):
		return
	}
	wanted, _ := fact.Value.(float64)
	for ; t != nil && made < min(int(wanted), most); made++ {
		d.earlier = append(d.earlier, callOf(t))
	}
}

// quotedValues returns the strings and numbers in a value, as a user would give them.
func quotedValues(value any) (all []string) {
	text, _ := json.Marshal(value) // it holds only JSON values
	codec.Scalars(codec.Value(json.RawMessage(text)), func(text string, _ bool) { all = append(all, `"`+text+`"`) })
	return all
}

package policyfit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/toolargs"
	"github.com/guardgen/guardgen/runtime/mismatch"
)

// effects is in order of strength.
var effects = []string{"read", "write", "destructive"}

// Stronger reports whether one effect is stronger than another. The empty one
// is the weakest.
func Stronger(effect, than string) bool {
	return slices.Index(effects, effect) > slices.Index(effects, than)
}

var jsonTypes = map[model.Kind]string{
	model.Bool: "boolean", model.Int: "integer", model.Uint: "integer", model.Float: "number",
	model.String: "string", model.Time: "string", model.Bytes: "string",
	model.Array: "array", model.Map: "object", model.Object: "object",
}

// compareEntry compares a tool's effect and declared arguments with its code.
func (r *review) compareEntry(t *model.Tool) {
	code := r.code[t.Name]
	if Stronger(code.Effect, t.Effect) {
		r.report(Mismatch, t.Name, "effect", t.Pos, "tool %q has the effect %s here, and its code says that %s (%s); set effect: %s, or correct the annotation",
			t.Name, t.Effect, code.Because, code.Pos, code.Effect)
	}
	r.compareFields(t, t.Args.Deref(), code.Args, "")
}

// compareFields compares the properties of one object, whose path is prefix.
func (r *review) compareFields(t *model.Tool, declared *model.Type, actual *toolargs.Shape, prefix string) {
	if actual == nil || declared.Kind != model.Object {
		return
	}
	const saveAgain = "save the server's tools/list again"
	source, at := "the manifest", r.code[t.Name].Pos
	if t.Imported {
		source = "the saved schema"
	}
	names := slices.Sorted(maps.Keys(actual.Fields))
	for _, f := range declared.Fields {
		path, pos, field := prefix+f.Name, cmp.Or(f.Pos, t.Pos), actual.Field(f.Name)
		switch declaredType := jsonTypes[f.Type.Deref().Kind]; {
		case actual.Lacks(f.Name):
			fix := suggest(f.Name, names)
			if t.Imported {
				fix = saveAgain
			}
			r.report(Mismatch, t.Name, path, pos, "%s gives tool %q the argument %q, which its code lacks (%s), so policy on it guards nothing; %s", source, t.Name, path, at, fix)
		case field != nil && mismatch.Types(declaredType, field.Type):
			fix := "write type: " + field.Type
			if t.Imported {
				fix = saveAgain
			}
			r.report(Mismatch, t.Name, path, pos, "%s gives the argument %q of tool %q the type %s, and its code gives it %s (%s); %s", source, path, t.Name, declaredType, field.Type, at, fix)
		case field != nil && declaredType == "array" && mismatch.Types(itemType(f.Type.Deref()), field.Items):
			r.report(Mismatch, t.Name, path, pos, "%s gives the items of the argument %q of tool %q the type %s, and its code gives them %s (%s); make the two agree",
				source, path, t.Name, itemType(f.Type.Deref()), field.Items, at)
		default:
			r.compareFields(t, f.Type.Deref(), field, path+".")
		}
	}
	// An entry declares only what its policy needs, but a saved schema is whole.
	for _, name := range names {
		if t.Imported && declared.Field(name) == nil && !actual.Fields[name].Sometimes {
			r.report(Mismatch, t.Name, prefix+name, t.Pos, "tool %q has the argument %q in its code (%s), which the saved schema lacks; %s", t.Name, prefix+name, at, saveAgain)
		}
	}
}

func itemType(array *model.Type) string { return jsonTypes[array.Elem.Deref().Kind] }

func suggest(name string, valid []string) string {
	if len(valid) == 0 {
		return "the tool takes no such argument, so remove it"
	}
	return diag.Suggest(name, valid)
}

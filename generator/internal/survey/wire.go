package survey

import (
	"go/ast"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// This file is about programs that speak to a model's HTTP API with no SDK.

// checkRequests reports a request that offers a model tools, in a program whose
// definitions of them are nowhere in sight, as when it reads them from a file.
func (s *survey) checkRequests() {
	if len(s.requests) == 0 || s.Partial || s.spelledOut || s.hasRegistrarIn("") || s.offersRegistry() || s.flow != nil && s.runsTools() {
		return
	}
	for _, pos := range s.requests {
		s.report(RuleUnknown, pos, "request", nil, "this request offers a model tools, and guardgen cannot show "+
			"what runs them; take the definitions from the generated Tools, or %s", fixUnknown)
	}
}

// offersTools reports whether a literal with these keys is a request to a model
// that sets its tools.
func (k keys) offersTools(form string, literal *ast.CompositeLit) bool {
	isRequest := k["contents"] != "" || k["model"] != "" && (k["messages"] != "" || k["input"] != "" || k["functions"] == "[")
	if !isRequest || k["tools"]+k["functions"] == "" {
		return false
	}
	return form == "map" || slices.ContainsFunc(literal.Elts, func(element ast.Expr) bool {
		entry, keyed := element.(*ast.KeyValueExpr)
		return !keyed || slices.Contains([]string{"Tools", "Functions"}, types.ExprString(entry.Key))
	})
}

// offersRegistry reports whether the program makes definitions of a registry's tools.
func (s *survey) offersRegistry() bool {
	for src := range s.sources {
		if slices.ContainsFunc(src.file.Decls, src.namesFromRegistry) {
			return true
		}
	}
	return false
}

// callKeys are the keys under which the providers' replies hold tool calls.
var callKeys = []string{"tool_calls", "function_call", "functionCall"}

// checkWireLoops follows the calls that a program decodes by itself, if it offers
// a registry's tools. Any other tools are a finding where they are defined.
func (s *survey) checkWireLoops() {
	if len(s.registries()) == 0 || !s.offersRegistry() {
		return
	}
	fields := s.fieldReads()
	asked, arguments := s.newTrail(sinks.Asked, fields), s.newTrail(sinks.Arguments, fields)
	asked.wire, arguments.wire = true, true
	trails := map[string]*trail{"name": asked, "arguments": arguments, "args": arguments, "input": arguments}
	for _, call := range s.callStructs() {
		for key, field := range jsonFields(call) {
			for _, read := range fields[field] {
				if t := trails[key]; t != nil {
					t.mark(read)
				}
			}
		}
	}
	for _, fn := range s.flow.Funcs() {
		for instr := range valueflow.Instructions(fn) {
			if lookup, ok := instr.(*ssa.Lookup); ok && slices.Contains(callKeys, constantText(lookup.Index)) {
				arguments.mark(lookup)
			}
		}
	}
}

// callStructs returns the structs that the program decodes a model's call into.
func (s *survey) callStructs() (calls []types.Type) {
	for src := range s.sources {
		for n := range ast.Preorder(src.file) {
			spec, ok := n.(*ast.StructType)
			if !ok {
				continue
			}
			t := src.Info.TypeOf(spec)
			fields := jsonFields(t)
			if fields["type"] != nil && fields["name"] != nil && (fields["input"] != nil || fields["call_id"] != nil) {
				calls = append(calls, t)
			}
			for _, key := range callKeys {
				if fields[key] == nil {
					continue
				}
				calls = append(calls, fields[key].Type())
				if function := jsonFields(fields[key].Type())["function"]; function != nil {
					calls = append(calls, function.Type())
				}
			}
		}
	}
	return calls
}

// jsonFields returns the fields of a struct by their keys, looking through
// pointers and lists. A field with no tag has its name in lower case.
func jsonFields(t types.Type) map[string]*types.Var {
	for range 2 {
		if outer, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
			t = outer.Elem()
		}
	}
	byKey := map[string]*types.Var{}
	fields, ok := t.Underlying().(*types.Struct)
	for i := 0; ok && i < fields.NumFields(); i++ {
		key, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ",")
		if key == "" {
			key = strings.ToLower(fields.Field(i).Name())
		}
		byKey[key] = fields.Field(i)
	}
	return byKey
}

// constantText returns the text of a constant string, and is empty for any other value.
func constantText(v ssa.Value) string {
	if c, ok := v.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.String {
		return constant.StringVal(c.Value)
	}
	return ""
}

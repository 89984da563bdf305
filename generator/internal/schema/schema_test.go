package schema_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// build reads a document with types and one of args, result and imported.
// With imported, args is a refinement.
func build(text string) (*model.Type, *schema.Builder, *diag.List) {
	diags := new(diag.List)
	doc, b := yamldoc.Parse("m", []byte(text), diags), schema.NewBuilder(diags)
	b.Define(doc.Get("types"))
	switch external := doc.Get("external") != nil; {
	case doc.Get("imported") != nil:
		return b.Refine(b.Imported("TArgs", doc.Get("imported"), external), doc.Get("args")), b, diags
	case doc.Get("result") != nil:
		return b.Result("TResult", doc.Get("result"), external), b, diags
	default:
		return b.Args("TArgs", doc.Get("args"), external), b, diags
	}
}

func TestDiagnostics(t *testing.T) {
	for text, want := range map[string]string{
		`args: {a: {type: strng}}`:                                             `m:1:18: unknown type "strng"; did you mean "string"?`,
		`args: {a: {type: string, maxlength: 3}}`:                              `m:1:26: unknown schema keyword "maxlength"; did you mean "maxLength"?`,
		`args: {a: {type: string, origins: x}}`:                                `did you mean "origin"?`,
		`args: {a: string}`:                                                    `m:1:11: a schema must be a map; write {type: string}`,
		`args: [a]`:                                                            `m:1:7: a list of arguments must be a map`,
		`args: {type: object, properties: {}}`:                                 `write here what stands under properties`,
		`args: {a: {type: string, pattern: "(?=x)"}}`:                          `m:1:35: bad pattern`,
		`args: {a: {type: string, maxLength: -1}}`:                             `maxLength must be a whole number from 0`,
		`args: {a: {type: string, maxLength: "3"}}`:                            `maxLength must be a number, not text`,
		`args: {a: {type: number, minimum: 5, exclusiveMaximum: 5}}`:           `m:1:38: impossible range: no number meets both minimum 5 and exclusiveMaximum 5`,
		`args: {a: {type: integer, minimum: 0.2, maximum: 0.8}}`:               `impossible range: no integer`,
		`args: {a: {type: string, minLength: 3, maxLength: 2}}`:                `impossible range: minLength 3 is above maxLength 2`,
		`args: {a: {type: number, multipleOf: 0}}`:                             `multipleOf must be above 0`,
		`args: {a: {type: integer, maxLength: 3}}`:                             `m:1:27: maxLength applies to the type string, and this is of type integer`,
		`args: {a: {type: string, enum: [a, 1]}}`:                              `1 is not a value of this string`,
		`args: {a: {type: string, enum: []}}`:                                  `no value matches this schema`,
		`args: {a: {type: string, required: true}}`:                            `a property is required unless it says optional: true`,
		`args: {a: {properties: {name: {}}, required: [nme]}}`:                 `m:1:47: required lists "nme", which is not a property; did you mean "name"?`,
		`args: {a: {items: {optional: true}}}`:                                 `optional applies only to a property`,
		`args: {a: {type: integer, minimum: 1, default: 0}}`:                   `m:1:48: default must be at least 1, by its own schema`,
		`args: {a: {type: integer, default: 9223372036854775808}}`:             `default must be at most 9223372036854775807`,
		`args: {a: {type: boolean, origin: x}}`:                                `m:1:27: origin applies to strings and numbers, and this boolean holds none`,
		`args: {a: {items: {type: number}, within: [/a]}}`:                     `within applies to strings`,
		`args: {a: {type: string, hosts: example.com}}`:                        `hosts must be a list`,
		`args: {a: {anyOf: [{origin: x}, {origin: y}]}}`:                       `already has origin: x`,
		`args: {a: {additionalProperties: {}, propertyNames: {secret: true}}}`: `keys alone cannot be secret`,
		`args: {a: {properties: {b: {}}, propertyNames: {origin: x}}}`:         `this object is closed`,
		`args: {a: {$defs: {u: {anyOf: [{type: string}, {additionalProperties: {$ref: "#/$defs/u"}, propertyNames: {origin: x}}]}}, $ref: "#/$defs/u"}}`: `in a recursive or very deep union`,
		`args: {a: {type: object, additionalProperties: {type: boolean}, propertyNames: {enum: [b, c]}, origin: x}}`:                                     `this object holds none`,
		`args: {a: {properties: {b: {}}, not: {secret: true}}}`:                                                                                          `a policy key cannot stand under the not`,
		`result: {type: string, origin: x}`:                                                   `origin applies to arguments, not to a result`,
		`args: {user_id: {}, user-id: {}}`:                                                    `m:1:21: user-id would share the Go name UserID`,
		`args: {a: {go_name: lower}}`:                                                         `go_name must be an exported Go name`,
		`args: {a: {$ref: "#/$defs/nod", $defs: {node: {}}}}`:                                 `did you mean "#/$defs/node"?`,
		`args: {a: {$ref: "https://example.com/s"}}`:                                          `points outside this schema`,
		`args: {a: {unevaluatedProperties: false}}`:                                           `unevaluatedProperties cannot be enforced; use additionalProperties`,
		`types: {A: {type: B}, B: {anyOf: [{type: A}]}}`:                                      `this schema is defined as itself`,
		`types: {A: {properties: {next: {type: A}}}}`:                                         `next is required at every depth`,
		`{types: {Iban: {type: string}}, args: {a: {type: IBAN}}}`:                            `did you mean "Iban"?`,
		`imported: {type: string}`:                                                            `a tool's schema must describe an object`,
		`imported: {properties: {a: {pattern: "(?!x)"}}}`:                                     `m:1:38: bad pattern`,
		`{external: 1, imported: {properties: {a: {odd: 1}}}}`:                                `m:1:43: warning: unknown schema keyword "odd"`,
		`{imported: {properties: {path: {}}}, args: {pth: {}}}`:                               `m:1:45: the tool's own schema has no property "pth"; did you mean "path"?`,
		`{imported: {properties: {a: {type: string}}}, args: {a: {type: integer}}}`:           `this says the type is integer, but it is declared as string`,
		`{imported: {properties: {a: {type: integer, default: 9}}}, args: {a: {maximum: 5}}}`: `default must be at most 5`,
	} {
		if _, _, diags := build(text); len(diags.All()) != 1 || !strings.Contains(diags.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", text, diags, want)
		}
	}
}

func TestEveryErrorInOnePass(t *testing.T) {
	if _, _, diags := build(`args: {a: {type: strng}, b: {type: string, pattern: "(", minLenght: 1}, c: {type: integer, default: x}}`); len(diags.All()) != 4 {
		t.Errorf("got %v\nwant 4 errors", diags)
	}
}

// TestTypes gives, for a schema of the one argument a, its Go type and what is
// advertised for it.
func TestTypes(t *testing.T) {
	const types = `{Id: {type: string, minLength: 1, origin: id}, Point: {properties: {x: {type: integer}}}}`
	for _, c := range [][3]string{
		{`{type: string, secret: true, default: x, optional: true, title: T}`, "*string", `{"type":"string","title":"T"}`},
		{`{anyOf: [{type: integer}, {type: "null"}]}`, "*int64", `{"type":["integer","null"]}`},
		{`{anyOf: [{type: integer}, null]}`, "*int64", `{"type":["integer","null"]}`},
		{`{anyOf: [{type: integer}, {type: null}]}`, "*int64", `{"type":["integer","null"]}`},
		{`{type: [Point, "null"]}`, "*Point", `{"anyOf":[{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"],"additionalProperties":false},{"type":"null"}]}`},
		{`{type: Id, maxLength: 9, description: D}`, "Id", `{"type":"string","description":"D","minLength":1,"maxLength":9}`},
		{`{oneOf: [{const: a}, {const: b}]}`, "TA", `{"type":"string","enum":["a","b"]}`},
		{`{type: number, enum: [1, 2.0]}`, "float64", `{"type":"number","enum":[1,2]}`},
		{`{const: true}`, "bool", `{"type":"boolean","const":true}`},
		{`{type: string, format: date-time}`, "time.Time", `{"type":"string","format":"date-time"}`},
		{`{type: string, format: colour}`, "string", `{"type":"string","format":"colour"}`},
		{`true`, "any", `{}`},
		{`{type: array}`, "[]any", `{"type":"array","items":{}}`},
		{`{type: object}`, "TA", `{"type":"object","properties":{},"additionalProperties":false}`},
		{`{type: object, additionalProperties: true}`, "map[string]any", `{"type":"object","additionalProperties":{}}`},
		{`{type: [string, integer], optional: true}`, "any", `{"type":["string","integer"]}`},
		{`{anyOf: [{type: Id}, {items: {type: Id}}]}`, "any", `{"anyOf":[{"type":"string","minLength":1},{"type":"array","items":{"type":"string","minLength":1}}]}`},
		{`{allOf: [{type: Point}, {properties: {y: {}}}]}`, "TA", `{"type":"object","properties":{"x":{"type":"integer"},"y":{}},"required":["x","y"],"additionalProperties":false}`},
		{`{$ref: "#/$defs/list", $defs: {list: {items: {$ref: "#/$defs/list"}}}}`, "Nested", `{"$ref":"#/$defs/Nested"}`},
	} {
		args, _, diags := build(fmt.Sprintf("{types: %s, args: {a: %s}}", types, c[0]))
		advertised := yamldoc.ParseJSON("", schema.JSON(args), diags).Get("properties").Get("a")
		got := [3]string{c[0], fmt.Sprintf("%#v", gospell.Type(args.Fields[0].Type)), string(advertised.JSON())}
		if got != c || len(diags.All()) > 0 {
			t.Errorf(" got %s\nwant %s\n%v", got, c, diags)
		}
	}
}

func TestRefineCopies(t *testing.T) {
	diags := new(diag.List)
	parse := func(text string) *yamldoc.Node { return yamldoc.Parse("m", []byte(text), diags) }
	b := schema.NewBuilder(diags)
	original := b.Imported("TArgs", parse(`{$defs: {end: {type: object, properties: {path: {type: string}}, required: [path]}},
		properties: {from: {$ref: "#/$defs/end"}, to: {$ref: "#/$defs/end"}}}`), true)
	before := string(schema.JSON(original))
	refined := b.Refine(original, parse(`{to: {optional: false, properties: {path: {within: params.roots, maxLength: 9, optional: true}}}}`))
	from, to := refined.Field("from").Type.Deref(), refined.Field("to").Type.Deref()
	switch path := to.Field("path").Type.Deref(); {
	case len(diags.All()) > 0:
		t.Error(diags)
	case string(schema.JSON(original)) != before || from.Field("path").Type.Within != nil:
		t.Error("the refinement reached other uses of the type")
	case path.Within.Params[0].Name != "roots" || *path.MaxLength != 9 || refined.Field("to").Optional:
		t.Errorf("refined to %s", schema.JSON(refined))
	case from.Name == to.Name:
		t.Errorf("two different structs are both named %s", to.Name)
	}
}

func TestNames(t *testing.T) {
	_, b, _ := build(`{types: {t_args: {}}, args: {mode: {enum: [a-b, a_b, "", "2"]}, level: {enum: [-1, 1]}}}`)
	var got []string
	for _, name := range b.Names() {
		got = append(got, name.Name)
	}
	if want := "[TArgs TArgs TMode TModeAB TModeAB2 TModeEmpty TMode2 TLevel TLevelMinus1 TLevel1]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// Each level doubles the paths through the schema, which must not be walked.
func TestSharedSchemasStaySmall(t *testing.T) {
	for _, level := range []string{"{allOf: [%s, %s]}", "{anyOf: [%s, %s, {type: integer}]}", "{properties: {a: %s, b: %s}}"} {
		text := "args: {a: {type: L60}}\ntypes:\n  L0: {type: string}\n"
		for i := range 60 {
			below := fmt.Sprintf("{type: L%d}", i)
			text += fmt.Sprintf("  L%d: %s\n", i+1, fmt.Sprintf(level, below, below))
		}
		if args, _, diags := build(text); diags.Failed() || len(schema.JSON(args)) > 1<<20 {
			t.Errorf("%s: %d bytes, %v", level, len(schema.JSON(args)), diags)
		}
	}
}

func TestReadToolList(t *testing.T) {
	const list = `[{"name":"a","description":"D","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]`
	read := func(text string) ([]schema.Listed, *diag.List) {
		path, diags := filepath.Join(t.TempDir(), "tools.json"), new(diag.List)
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		tools, err := schema.ReadToolList(path, diags)
		if err != nil {
			t.Fatal(err)
		}
		return tools, diags
	}
	for _, text := range []string{list, `{"tools":` + list + `}`, `{"jsonrpc":"2.0","result":{"tools":` + list + `}}`} {
		tools, diags := read(text)
		if len(diags.All()) > 0 || len(tools) != 1 || tools[0].Description != "D" || !*tools[0].ReadOnly || tools[0].Destructive != nil || tools[0].Output != nil {
			t.Errorf("%s: got %+v, %v", text, tools, diags)
		}
	}
	for text, want := range map[string]string{
		`{"error":{}}`:                   "this is no list of tools",
		`[{}]`:                           "has no name",
		`[{"name":"a"},{"name":"a"}]`:    "is already listed",
		`[{"name":"a","inputSchema":1}]`: "inputSchema must be a JSON Schema object",
	} {
		if _, diags := read(text); !strings.Contains(diags.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, diags, want)
		}
	}
}

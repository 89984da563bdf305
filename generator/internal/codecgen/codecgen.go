// Package codecgen writes the Go code that declares, decodes, validates and
// encodes the model's types. The code is calls into package codec, one for each
// field, so it reads like the schema that it came from.
package codecgen

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

const codecPath = gospell.Runtime + "/codec"

// A Gen collects the declarations for one generated package. It writes only
// those that are asked for, each once.
type Gen struct {
	importPath string

	funcs []function
	names map[job]string
	taken map[string]bool

	declared []*model.Type
	variants map[string][]*model.Type // by name
	asserted []types.Type
}

// A job identifies one declaration: what it does, for which type or text, and
// under which name. Two tools share one only for a type that has a name of its
// own, so that what is written for a tool does not depend on the others.
type job struct {
	verb string
	of   any
	hint string
}

// A function is a declaration, with the name of what it is for.
type function struct {
	hint string
	code jen.Code
}

// New returns a Gen for the package with the import path.
func New(importPath string) *Gen {
	return &Gen{importPath: importPath, names: map[job]string{}, taken: map[string]bool{}, variants: map[string][]*model.Type{}}
}

// Funcs returns the queued functions and their tables, by what they are for.
func (g *Gen) Funcs() (funcs []jen.Code) {
	slices.SortStableFunc(g.funcs, func(a, b function) int { return strings.Compare(a.hint, b.hint) })
	for _, f := range g.funcs {
		funcs = append(funcs, f.code)
	}
	return funcs
}

// Add queues a declaration of the caller's, to stand among those for hint.
func (g *Gen) Add(hint string, code jen.Code) { g.funcs = append(g.funcs, function{hint, code}) }

// once returns the name of a job's declaration, which it writes the first time.
// The name is known before the declaration is, so that one may refer to itself.
func (g *Gen) once(verb string, of any, hint string, write func(name string) jen.Code) *jen.Statement {
	j := job{verb, of, hint}
	if t, ok := of.(*model.Type); ok && schema.Recursive(t) {
		j.hint = "" // each turn of the cycle would suggest another
	}
	if name, ok := g.names[j]; ok {
		return jen.Id(name)
	}
	name := gospell.Take("guard"+verb+hint, g.taken)
	slot := jen.Null()
	g.names[j] = name
	g.Add(hint, slot)
	slot.Add(write(name))
	return jen.Id(name)
}

// hintFor returns a word for the names of t's functions: its own name, or else
// the one that its place suggests.
func hintFor(t *model.Type, place string) string {
	if named, ok := t.Go.(interface{ Obj() *types.TypeName }); ok {
		return strings.ReplaceAll(gospell.Exported(named.Obj().Name()), "_", "")
	}
	switch {
	case t.Name != "":
		return strings.ReplaceAll(t.Name, "_", "")
	case place != "":
		return strings.ReplaceAll(place, "_", "")
	case t.Kind == model.Pointer:
		return hintFor(t.Elem, "") + "Pointer"
	case t.Kind == model.Array:
		return hintFor(t.Elem, "") + "List"
	case t.Kind == model.Map:
		return hintFor(t.Elem, "") + "Map"
	}
	return "Value"
}

// rt returns a name from package codec.
func rt(name string) *jen.Statement { return jen.Qual(codecPath, name) }

// pointerTo returns the parameter v of a function over t.
func pointerTo(t *model.Type) jen.Code { return jen.Id("v").Op("*").Add(gospell.Type(t)) }

// A loc is an addressable value in generated code.
type loc struct {
	expr     string
	indirect bool // expr is a pointer to the value
}

// param is the value behind the parameter v.
var param = loc{"v", true}

func (l loc) text() string {
	if l.indirect {
		return "*" + l.expr
	}
	return l.expr
}

func (l loc) value() *jen.Statement { return jen.Id(l.text()) }

func (l loc) addr() *jen.Statement {
	if l.indirect {
		return jen.Id(l.expr)
	}
	return jen.Id("&" + l.expr)
}

func (l loc) deref() loc { return loc{l.text(), true} }

func (l loc) index(i string) loc {
	if l.indirect {
		return loc{expr: "(" + l.text() + ")[" + i + "]"}
	}
	return loc{expr: l.expr + "[" + i + "]"}
}

func (l loc) dot(name string) loc {
	if strings.HasPrefix(l.expr, "*") {
		return loc{expr: "(" + l.expr + ")." + name}
	}
	return loc{expr: l.expr + "." + name}
}

// field returns the place of a field, and the embedded pointers on the way.
func (l loc) field(f *model.Field) (field loc, pointers []loc) {
	for _, e := range f.Via {
		l = l.dot(e.GoName)
		if e.Pointer {
			pointers = append(pointers, l)
		}
	}
	return l.dot(f.GoName), pointers
}

func notNil(locs ...loc) (conditions []jen.Code) {
	for _, l := range locs {
		conditions = append(conditions, l.value().Op("!=").Nil())
	}
	return conditions
}

func join(op string, operands []jen.Code) *jen.Statement {
	s := jen.Null()
	for i, operand := range operands {
		if i > 0 {
			s.Op(op)
		}
		s.Add(operand)
	}
	return s
}

// when returns statements that run body if all the conditions hold.
func when(conditions []jen.Code, body []jen.Code) []jen.Code {
	if len(conditions) == 0 || len(body) == 0 {
		return body
	}
	return []jen.Code{jen.If(join("&&", conditions)).Block(body...)}
}

func stmts(code ...jen.Code) []jen.Code { return code }

// present returns the conditions under which a field has a value.
func present(owner loc, f *model.Field) []jen.Code {
	field, pointers := owner.field(f)
	if !f.Optional {
		return notNil(pointers...)
	}
	return append(notNil(pointers...), nonZero(f.Type, field)...)
}

// nonZero returns the conditions under which a value is not its type's zero
// value. There are none for a type whose values Go cannot compare.
func nonZero(t *model.Type, l loc) []jen.Code {
	switch {
	case t.Nilable():
		return notNil(l)
	case t.Kind == model.Bool:
		return stmts(l.value())
	case t.Kind == model.String:
		return stmts(l.value().Op("!=").Lit(""))
	case schema.Scalar(t):
		return stmts(l.value().Op("!=").Lit(0))
	case t.Kind == model.Time:
		return stmts(jen.Op("!").Add(l.dot("IsZero").value()).Call())
	case t.Kind == model.Object:
		return someFieldSet(t, l)
	case t.Kind == model.Array && schema.Scalar(t.Elem), t.Go != nil && types.Comparable(t.Go):
		return stmts(jen.Op("!").Add(rt("IsZero")).Call(l.value()))
	case t.Kind == model.Custom && isCollection(t.Go):
		return notNil(l)
	}
	return nil
}

func isCollection(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Slice, *types.Map:
		return true
	}
	return false
}

func someFieldSet(t *model.Type, l loc) []jen.Code {
	var either []jen.Code
	seen := map[loc]bool{}
	for _, f := range t.Fields {
		field, pointers := l.field(f)
		switch set := nonZero(f.Type, field); {
		case len(pointers) > 0 && !seen[pointers[0]]:
			seen[pointers[0]] = true
			either = append(either, notNil(pointers[0])...)
		case len(pointers) > 0:
		case set == nil:
			return nil
		default:
			either = append(either, set...)
		}
	}
	if either == nil {
		return stmts(jen.False())
	}
	return stmts(jen.Parens(join("||", either)))
}

// allowsNull reports whether null is a value where t is an item, a map's value
// or a whole result, and is not read as any other value is.
func allowsNull(t *model.Type) bool {
	return t.Kind == model.Pointer || t.Nullable && t.Kind != model.Any
}

// nullField is where a generated struct notes the optional fields that were
// null, so that an external handler gets them as null.
const nullField = "guardNull"

func keepsNull(owner *model.Type, f *model.Field) bool {
	return owner.External && owner.Go == nil && f.Optional && f.Type.Nullable && !f.KeepsNull
}

// holds reports whether t or a type inside it passes the test.
func holds(t *model.Type, test func(*model.Type) bool) bool {
	return slices.ContainsFunc(schema.Reachable(t), test)
}

// keysOf returns the table of an object's declared keys.
func (g *Gen) keysOf(t *model.Type, hint string) *jen.Statement {
	var required, optional []jen.Code
	var id []string
	for _, f := range t.Fields {
		id = append(id, fmt.Sprintf("%q%t", f.Name, f.Optional))
		if f.Optional {
			optional = append(optional, jen.Lit(f.Name))
		} else {
			required = append(required, jen.Lit(f.Name))
		}
	}
	return g.once("Keys", fmt.Sprint(id), hint, func(name string) jen.Code {
		list := func(keys []jen.Code) jen.Code {
			if keys == nil {
				return jen.Nil()
			}
			return jen.Index().String().Values(keys...)
		}
		return jen.Var().Id(name).Op("=").Add(rt("NewKeys")).Call(list(required), list(optional))
	})
}

// schemaOf returns the variable that checks a residue of a schema.
func (g *Gen) schemaOf(residue, hint string) *jen.Statement {
	return g.once("Schema", residue, hint, func(name string) jen.Code {
		return jen.Var().Id(name).Op("=").Add(rt("NewSchema")).Call(gospell.Text(residue))
	})
}

// keyFunc returns the name by which package codec knows a map's type of key,
// given the method that would apply.
func keyFunc(key *model.Type, method func(*model.Type) model.Method) string {
	switch {
	case key == nil || key.Kind == model.String:
		return "StringKey"
	case key.Kind == model.Int:
		return "IntKey"
	case key.Kind == model.Uint:
		return "UintKey"
	case method(key) == model.TextMethod:
		return "TextKey"
	}
	switch info := key.Go.Underlying().(*types.Basic).Info(); {
	case info&types.IsString != 0:
		return "StringKey"
	case info&types.IsUnsigned != 0:
		return "UintKey"
	}
	return "IntKey"
}

func keyParser(t *model.Type) jen.Code {
	return rt("Parse" + keyFunc(t.Key, func(k *model.Type) model.Method { return k.Unmarshals }))
}

func keySpeller(t *model.Type) jen.Code {
	return rt(keyFunc(t.Key, func(k *model.Type) model.Method { return k.Marshals }))
}

// leafNames are the words for the kinds that package codec reads and writes in
// one call.
var leafNames = map[model.Kind]string{
	model.Any: "Any", model.Bool: "Bool", model.Int: "Int", model.Uint: "Uint", model.Float: "Float", model.String: "String",
	model.Time: "Time", model.Bytes: "Bytes", model.Raw: "Raw", model.Custom: "Custom",
}

// instantiated gives a generic function of package codec its type, so that it
// is a value wherever it stands.
func instantiated(f *jen.Statement, t *model.Type) jen.Code {
	if t.Kind == model.Time {
		return f
	}
	return f.Types(gospell.Type(t))
}

package codecgen

import (
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// Declare queues the declarations of the generated types that t reaches, and
// for the user's own structs, assertions that they have not changed.
func (g *Gen) Declare(root *model.Type) {
	for _, t := range schema.Reachable(root) {
		switch {
		case t.Go != nil && t.Kind == model.Object:
			g.assert(t.Go)
		case t.Go == nil && t.Name != "":
			if g.variants[t.Name] == nil {
				g.declared = append(g.declared, t)
			}
			g.variants[t.Name] = append(g.variants[t.Name], t)
		}
	}
}

// Types returns the queued declarations, in the order in which they were met.
func (g *Gen) Types() (decls []jen.Code) {
	for _, t := range g.declared {
		decls = append(decls, g.declaration(t))
		if t.Constants != nil {
			decls = append(decls, jen.Const().DefsFunc(func(defs *jen.Group) {
				for _, c := range t.Constants {
					defs.Id(c.Name).Id(t.Name).Op("=").Id(constant(t, c.Value))
				}
			}))
		}
	}
	for _, t := range g.asserted {
		if fields, ok := g.spellStruct(t.Underlying().(*types.Struct)); ok && g.nameable(t) {
			decls = append(decls, jen.Comment(`An error here means that the struct has changed: run "go generate" again.`).Line().
				Var().Id("_").Add(fields).Op("=").Add(gospell.GoType(t)).Values())
		}
	}
	return decls
}

func (g *Gen) declaration(t *model.Type) jen.Code {
	decl := gospell.Comment(t.Doc).Type().Id(t.Name)
	switch t.Kind {
	case model.Any, model.Time: // a defined type would lose their methods or their identity
		return decl.Op("=").Add(gospell.Underlying(t))
	case model.Object:
		return decl.Struct(g.fields(t)...)
	default:
		return decl.Add(gospell.Underlying(t))
	}
}

func (g *Gen) fields(t *model.Type) (fields []jen.Code) {
	var nullable []jen.Code
	for _, f := range t.Fields {
		fields = append(fields, gospell.Documented(jen.Id(f.GoName).Add(gospell.Type(f.Type)).Add(tag(f)), f.Doc))
		if slices.ContainsFunc(g.variants[t.Name], func(v *model.Type) bool {
			return v.Field(f.Name) != nil && keepsNull(v, v.Field(f.Name))
		}) {
			nullable = append(nullable, jen.Id(f.GoName))
		}
	}
	if t.Extra != nil {
		extra := jen.Id(t.ExtraField).Map(jen.String()).Add(gospell.Type(t.Extra)).Add(gospell.Text(`json:"-"`))
		fields = append(fields, gospell.Documented(extra, "The properties that the schema does not declare."))
	}
	if nullable != nil {
		fields = append(fields, gospell.Documented(jen.Id(nullField).Struct(jen.List(nullable...).Bool()), "The fields that came as null, which is passed on."))
	}
	return fields
}

// tag serves the user's own calls of encoding/json, which ignores a field here
// if its name is one that a tag cannot hold.
func tag(f *model.Field) jen.Code {
	name := f.Name
	switch {
	case name == "" || strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
	}):
		name = "-"
	case f.Optional && (f.Type.Kind == model.Array || f.Type.Kind == model.Map):
		name += ",omitzero"
	case f.Optional:
		name += ",omitempty"
	case name == "-":
		name += ","
	}
	return gospell.Text(`json:"` + name + `"`)
}

// assert queues an assertion for a named struct, and for those that it embeds.
func (g *Gen) assert(t types.Type) {
	st, ok := t.Underlying().(*types.Struct)
	if !ok || slices.ContainsFunc(g.asserted, func(have types.Type) bool { return types.Identical(have, t) }) {
		return
	}
	if t != types.Type(st) {
		g.asserted = append(g.asserted, t)
	}
	for f := range st.Fields() {
		if pointer, ok := f.Type().(*types.Pointer); ok && f.Embedded() {
			g.assert(pointer.Elem())
		} else if f.Embedded() {
			g.assert(f.Type())
		}
	}
}

func (g *Gen) nameable(t types.Type) bool {
	_, ok := g.spell(t)
	return ok
}

// spellStruct returns a struct type, if the generated package can write it.
func (g *Gen) spellStruct(st *types.Struct) (jen.Code, bool) {
	var fields []jen.Code
	for i := range st.NumFields() {
		f := st.Field(i)
		spelled, ok := g.spell(f.Type())
		if !ok || !f.Exported() && f.Pkg().Path() != g.importPath {
			return nil, false
		}
		field := jen.Null()
		if !f.Embedded() {
			field.Id(f.Name())
		}
		field.Add(spelled)
		if st.Tag(i) != "" {
			field.Add(gospell.Text(st.Tag(i)))
		}
		fields = append(fields, field)
	}
	return jen.Struct(fields...), true
}

// qualified finds the names that spell has marked with their import paths.
var qualified = regexp.MustCompile("\x00([^\x00]*)\x00\\.([\\pL\\pN_]+)")

// spell returns any Go type, since a field that JSON ignores may be a function
// or a channel, and reports whether the generated package may name its parts.
func (g *Gen) spell(t types.Type) (jen.Code, bool) {
	if st, ok := t.(*types.Struct); ok {
		return g.spellStruct(st)
	}
	text := types.TypeString(t, func(p *types.Package) string { return "\x00" + p.Path() + "\x00" })
	code, end := jen.Null(), 0
	for _, m := range qualified.FindAllStringSubmatchIndex(text, -1) {
		path, name := text[m[2]:m[3]], text[m[4]:m[5]]
		if path != g.importPath && (!token.IsExported(name) || !g.mayImport(path)) {
			return nil, false
		}
		code.Id(text[end:m[0]]).Qual(path, name)
		end = m[1]
	}
	return code.Id(text[end:]), true
}

func (g *Gen) mayImport(path string) bool {
	i := strings.LastIndex("/"+path+"/", "/internal/")
	return i < 0 || i > 0 && strings.HasPrefix(g.importPath+"/", path[:i])
}

// Package gospell writes the model's names and types as Go.
package gospell

import (
	"fmt"
	"go/types"
	"strconv"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/model"
)

// Runtime is the import path below which generated code finds its packages.
const Runtime = "github.com/guardgen/guardgen/runtime"

var initialisms = map[string]bool{
	"API": true, "CPU": true, "CSS": true, "DNS": true, "HTML": true, "HTTP": true, "HTTPS": true,
	"ID": true, "IP": true, "JSON": true, "SQL": true, "SSH": true, "TCP": true, "TLS": true,
	"TTL": true, "UI": true, "URI": true, "URL": true, "UUID": true, "XML": true,
}

// Exported turns any text into an exported Go name: send_money, send-money
// and sendMoney all become SendMoney.
func Exported(text string) string {
	var b strings.Builder
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if upper := strings.ToUpper(word); initialisms[upper] {
			b.WriteString(upper)
			continue
		}
		runes := []rune(word)
		runes[0] = unicode.ToUpper(runes[0])
		b.WriteString(string(runes))
	}
	if name := b.String(); name != "" && unicode.IsUpper([]rune(name)[0]) {
		return name
	}
	return "X" + b.String()
}

// Take returns the wanted name, with a number after it if it is taken, and notes
// that it is.
func Take(wanted string, taken map[string]bool) string {
	name := wanted
	for n := 2; taken[name]; n++ {
		name = wanted + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}

// Type returns the Go type that holds values of t.
func Type(t *model.Type) *jen.Statement {
	switch {
	case t.Go != nil:
		return GoType(t.Go)
	case t.Name != "":
		return jen.Id(t.Name)
	}
	return Underlying(t)
}

// Underlying spells t from its parts, whatever its name. An Object is spelled
// as the empty struct, since only that one can lack a name.
func Underlying(t *model.Type) *jen.Statement {
	sized := func(base string) *jen.Statement {
		if t.Bits == 0 {
			return jen.Id(base)
		}
		return jen.Id(fmt.Sprint(base, t.Bits))
	}
	switch t.Kind {
	case model.Bool:
		return jen.Bool()
	case model.Int:
		return sized("int")
	case model.Uint:
		return sized("uint")
	case model.Float:
		return sized("float")
	case model.String:
		return jen.String()
	case model.Time:
		return jen.Qual("time", "Time")
	case model.Bytes:
		return jen.Index().Byte()
	case model.Raw:
		return jen.Qual("encoding/json", "RawMessage")
	case model.Pointer:
		return jen.Op("*").Add(Type(t.Elem))
	case model.Array:
		if t.Len > 0 {
			return jen.Index(jen.Lit(int(t.Len))).Add(Type(t.Elem))
		}
		return jen.Index().Add(Type(t.Elem))
	case model.Map:
		if t.Key != nil {
			return jen.Map(Type(t.Key)).Add(Type(t.Elem))
		}
		return jen.Map(jen.String()).Add(Type(t.Elem))
	case model.Object:
		return jen.Struct()
	default:
		return jen.Any()
	}
}

// GoType spells a type from the user's code.
func GoType(t types.Type) *jen.Statement {
	switch t := t.(type) {
	case *types.Alias:
		return named(t.Obj(), t.TypeArgs())
	case *types.Named:
		return named(t.Obj(), t.TypeArgs())
	case *types.Pointer:
		return jen.Op("*").Add(GoType(t.Elem()))
	case *types.Slice:
		return jen.Index().Add(GoType(t.Elem()))
	case *types.Array:
		return jen.Index(jen.Lit(int(t.Len()))).Add(GoType(t.Elem()))
	case *types.Map:
		return jen.Map(GoType(t.Key())).Add(GoType(t.Elem()))
	case *types.Struct:
		return jen.StructFunc(func(g *jen.Group) {
			for i := range t.NumFields() {
				field := g.Null()
				if !t.Field(i).Embedded() {
					field.Id(t.Field(i).Name())
				}
				field.Add(GoType(t.Field(i).Type()))
				if tag := t.Tag(i); tag != "" {
					field.Add(Text(tag))
				}
			}
		})
	default:
		return jen.Id(t.String())
	}
}

func named(obj *types.TypeName, args *types.TypeList) *jen.Statement {
	if obj.Pkg() == nil {
		return jen.Id(obj.Name())
	}
	s := jen.Qual(obj.Pkg().Path(), obj.Name())
	if args.Len() > 0 {
		s.TypesFunc(func(g *jen.Group) {
			for arg := range args.Types() {
				g.Add(GoType(arg))
			}
		})
	}
	return s
}

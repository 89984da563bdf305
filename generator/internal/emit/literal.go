package emit

import (
	"fmt"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
)

// A literal is the fields of a struct literal, in the order they are set.
type literal []jen.Code

// set adds a field, unless its value is nil.
func (l *literal) set(name string, value jen.Code) {
	if value != nil {
		*l = append(*l, jen.Id(name).Op(":").Add(value))
	}
}

func (l *literal) flag(name string, value bool) {
	if value {
		l.set(name, jen.True())
	}
}

func (l *literal) number(name string, value int) {
	if value != 0 {
		l.set(name, jen.Lit(value))
	}
}

func (l *literal) text(name, value string) {
	if value != "" {
		l.set(name, gospell.Text(value))
	}
}

// list adds a slice field, unless it has no items.
func (l *literal) list(name string, item jen.Code, items []jen.Code) {
	if len(items) > 0 {
		l.set(name, jen.Index().Add(item).Add(lines(items)))
	}
}

func (l *literal) strings(name string, values []string) {
	if len(values) > 0 {
		l.set(name, stringList(values))
	}
}

// compact prints a literal of few fields on one line, and any other on several.
func (l literal) compact() *jen.Statement {
	const mostOnOneLine = 3
	if len(l) <= mostOnOneLine && !strings.Contains(printed(jen.Id("T").Values(l...)), "\n") {
		return jen.Values(l...)
	}
	return lines(l)
}

// printed returns code as it is printed.
func printed(code jen.Code) string { return fmt.Sprintf("%#v", code) }

func stringList(values []string) *jen.Statement {
	return jen.Index().String().ValuesFunc(func(g *jen.Group) {
		for _, v := range values {
			g.Add(gospell.Text(v))
		}
	})
}

// lines prints the braces of a composite literal with one item to a line.
func lines(items []jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, items...)
}

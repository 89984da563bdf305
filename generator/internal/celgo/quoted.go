package celgo

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/celrt"
)

// refuseQuoted makes the program fail on each untyped argument that it compares
// with a boolean or a number, if that arrives as a string that spells one. The
// tests come first, so that no && or || can absorb their failure.
func (c *compiler) refuseQuoted() {
	for _, read := range c.uses.Reads {
		repeated := slices.ContainsFunc(c.unquoted, func(path []string) bool { return slices.Equal(path, read.Path) })
		if read.ComparedWith != "" && read.ComparedWith != "string" && len(read.Path) > 0 && !repeated {
			c.unquoted = append(c.unquoted, read.Path)
			c.refuseQuotedAt(read.Path)
		}
	}
}

func (c *compiler) refuseQuotedAt(path []string) {
	refuse := func(from value, steps []string) {
		operands := []jen.Code{c.dyn(from).code}
		for _, step := range steps {
			operands = append(operands, jen.Lit(step))
		}
		name := strings.ReplaceAll("args."+strings.Join(path, "."), "."+celrt.Each, celrt.Each)
		c.failIf(helper("IsQuoted").Call(operands...), helper("Quoted").Call(jen.Lit(name)))
	}
	args := c.load(c.ident(factory.NewIdent(0, ".args")))
	switch field := args.typ.Field(path[0]); {
	case args.typ.Kind != model.Object || path[0] == celrt.Each || path[0] == celrt.EachValue:
		refuse(args, path)
	case field != nil:
		c.when(c.has(args, field), func() { refuse(c.read(args, field, helper("ErrNull")), path[1:]) })
	case args.typ.Extra != nil:
		refuse(extra(args), path)
	}
}

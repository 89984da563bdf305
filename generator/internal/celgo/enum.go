package celgo

import (
	"fmt"

	"cel.dev/cel-go/common/ast"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/runtime/celrt"
)

// Enums gathers the comparisons of shared rules across tools, since a constant
// that one tool's enum lacks may be meant for another tool. The zero value is
// ready to use.
type Enums struct {
	misses  []diag.Diagnostic
	matched map[diag.Pos]bool
}

// Report adds an error for each constant that can match for no tool.
func (e *Enums) Report(diags *diag.List) {
	for _, miss := range e.misses {
		if !e.matched[miss.Pos] {
			diags.Add(miss)
		}
	}
}

func (e *Enums) match(pos diag.Pos) {
	if e.matched == nil {
		e.matched = map[diag.Pos]bool{}
	}
	e.matched[pos] = true
}

// checkEnum reports a constant that is compared with a value of an enum that lacks it.
func (c *compiler) checkEnum(e ast.Expr, k, other value) {
	enum := other.enum
	if enum == nil && other.typ != dynType {
		enum = other.typ.Deref().Enum
	}
	if !k.constant || k.literal == nil || enum == nil && other.typ == dynType {
		return
	}
	matches := enum == nil
	var valid []string
	for _, text := range enum {
		member, _ := celrt.Dyn(text) // a member that is not JSON equals nothing
		matches = matches || celrt.Equal(member, k.literal)
		valid = append(valid, fmt.Sprint(member))
	}
	log, pos := c.env.Enums, c.locate(c.offset(e))
	if matches {
		if log != nil {
			log.match(pos)
		}
		return
	}
	message := fmt.Sprintf("%s is not a value of the enum, so it never matches; %s", text(k.code), diag.Suggest(fmt.Sprint(k.literal), valid))
	if log == nil {
		c.errorf(e, "%s", message)
		return
	}
	log.misses = append(log.misses, diag.Diagnostic{Pos: pos, Message: message})
}

package proof

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// LibraryUses returns the functions of libraries that the user's code may run,
// each with the steps of that code which lead to it.
func (p *Prover) LibraryUses() map[*ssa.Function][]ssa.Instruction {
	uses := map[*ssa.Function][]ssa.Instruction{}
	for _, fn := range p.Funcs {
		if !p.own[fn] {
			continue
		}
		for instr := range valueflow.Instructions(fn) {
			for queue := p.referredBy(instr); len(queue) > 0; queue = queue[1:] {
				next := queue[0]
				if p.known[next] && !p.own[next] && !slices.Contains(uses[next], instr) {
					uses[next] = append(uses[next], instr)
					queue = append(queue, p.refers[next]...)
				}
			}
		}
	}
	return uses
}

// referredBy returns the functions that one instruction refers to.
func (x *index) referredBy(instr ssa.Instruction) (found []*ssa.Function) {
	if box, ok := instr.(*ssa.MakeInterface); ok {
		found = x.methods(box.Parent().Prog, box.X.Type(), box.Type())
	}
	var buffer [8]*ssa.Value
	for _, operand := range instr.Operands(buffer[:0]) {
		if fn, ok := (*operand).(*ssa.Function); ok {
			found = append(found, fn)
		}
	}
	return found
}

package toolargs

import (
	"go/constant"
	"go/token"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// A chance says whether an instruction runs for a tool. They are in rising order.
type chance int

const (
	never chance = iota
	sometimes
	always
)

// maxCallers is how far up the stack branches are looked for.
const maxCallers = 3

// runs judges the branches that lead to an instruction, such as "if paged" in a
// helper that each tool calls with its own value.
func (t trail) runs(instr ssa.Instruction, callers int) chance {
	own := t.branchesTo(instr.Block())
	fn := instr.Parent()
	if own == never || fn == t.home.Parent() || callers == maxCallers {
		return own
	}
	best, called := never, false
	for _, site := range t.flow.Callers(fn) {
		if inner, agrees := t.under(t.flow.CalledAt(fn, site)); agrees {
			best, called = max(best, inner.runs(site, callers+1)), true
		}
	}
	if !called {
		return own
	}
	return min(own, best)
}

func (t trail) branchesTo(block *ssa.BasicBlock) chance {
	result := always
	for ; block.Idom() != nil; block = block.Idom() {
		fork := block.Idom()
		test, forks := fork.Instrs[len(fork.Instrs)-1].(*ssa.If)
		if fork.Index == 0 && fork.Parent().Synthetic == "package initializer" { // it asks whether it has run
			break
		}
		// A branch that leads to the definition too says nothing of its arguments.
		if forks && len(block.Preds) == 1 && (block.Parent() != t.home.Parent() || !block.Dominates(t.home)) {
			result = min(result, t.holds(test.Cond, block == fork.Succs[0]))
		}
	}
	return result
}

// holds judges a flag, or the comparison of a string with a constant.
func (t trail) holds(cond ssa.Value, want bool) chance {
	constantText, equal := strconv.FormatBool(want), true
	if comparison, compares := cond.(*ssa.BinOp); compares {
		other, isConst := comparison.Y.(*ssa.Const)
		if !isConst || other.Value == nil || other.Value.Kind() != constant.String || comparison.Op != token.EQL && comparison.Op != token.NEQ {
			return sometimes
		}
		cond, constantText, equal = comparison.X, constant.StringVal(other.Value), want == (comparison.Op == token.EQL)
	}
	var met, unmet bool
	for text := range t.texts(t.flow.Of(cond)) {
		met = met || text.Unknown != nil || (text.Value == constantText) == equal
		unmet = unmet || text.Unknown != nil || (text.Value == constantText) != equal
	}
	switch {
	case met == unmet:
		return sometimes
	case met:
		return always
	}
	return never
}

// madeBy judges the call that made a value, or the calls that returned it.
func (t trail) madeBy(o *valueflow.Origin) chance {
	if instr, isInstr := o.Value.(ssa.Instruction); isInstr {
		return t.runs(instr, 0)
	}
	result := always
	for _, site := range o.Stack() {
		result = min(result, t.branchesTo(site.Block()))
	}
	return result
}

// asLikelyAs returns s with its properties as likely as the code that adds them. One
// that seems never to be added stays doubtful, since a flag may be set out of sight.
func (s *Shape) asLikelyAs(c chance) *Shape {
	if s == nil || c == always {
		return s
	}
	result := &Shape{Type: s.Type, Fields: map[string]*Shape{}, Complete: s.Complete, doubtful: slices.Clone(s.doubtful)}
	for name, field := range s.Fields {
		if c == never {
			result.doubtful = append(result.doubtful, name)
			continue
		}
		marked := *field
		marked.Sometimes = true
		result.Fields[name] = &marked
	}
	return result
}

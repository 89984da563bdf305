package survey

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// leadingTo returns the instructions of fn, other than except, that are among
// the targets or that call a function which leads to one.
func (s *survey) leadingTo(fn *ssa.Function, targets []ssa.Instruction, except ssa.Instruction) []ssa.Instruction {
	var found []ssa.Instruction
	seen := map[*ssa.Function]bool{}
	for queue := slices.Clone(targets); len(queue) > 0; queue = queue[1:] {
		switch parent := queue[0].Parent(); {
		case parent == fn && queue[0] != except:
			found = append(found, queue[0])
		case parent != fn && !seen[parent]:
			seen[parent] = true
			callers := s.flow.Callers(parent)
			for _, caller := range callers {
				if _, deferred := caller.(*ssa.Defer); !deferred {
					queue = append(queue, caller)
				}
			}
			if len(callers) == 0 { // a callback, such as that of sync.Once
				queue = append(queue, s.flow.Closures(parent)...)
			}
		}
	}
	return found
}

// reachable returns the instructions that can run after from without one of
// the barriers in between. A barrier in a loop counts as passed with the loop,
// since a loop over servers runs at least once for each.
func reachable(from ssa.Instruction, barriers []ssa.Instruction) map[ssa.Instruction]bool {
	closed := map[*ssa.BasicBlock]bool{}
	for _, barrier := range barriers {
		later := reachable(barrier, nil)
		for instr := range later {
			if b := instr.Block(); later[barrier] && b != barrier.Block() && b.Dominates(barrier.Block()) && !b.Dominates(from.Block()) {
				closed[b] = true
			}
		}
	}
	skip := 1
	if from == from.Parent().Blocks[0].Instrs[0] && from.Block().Instrs[len(from.Block().Instrs)-1] == from { // an entry that only branches
		skip = 0
	}
	w := walk{barriers: barriers, closed: closed, open: map[ssa.Instruction]bool{}, seen: map[[2]any]bool{}}
	instrs := from.Block().Instrs
	w.from(instrs[slices.Index(instrs, from)+skip:], nil)
	return w.open
}

// A walk follows the paths through a function. It remembers the last error
// that it found to be non-nil, so that in
//
//	if err == nil { err = Guard(s) }
//	if err != nil { return }
//
// no path gets around both the guard and the return.
type walk struct {
	barriers []ssa.Instruction
	closed   map[*ssa.BasicBlock]bool
	open     map[ssa.Instruction]bool
	seen     map[[2]any]bool
}

func (w walk) from(instrs []ssa.Instruction, failure ssa.Value) {
	for _, instr := range instrs {
		if slices.Contains(w.barriers, instr) {
			return
		}
		if store, ok := instr.(*ssa.Store); ok && store.Addr == failure {
			failure = nil
		}
		if w.open[instr] = true; exits(instr) {
			return
		}
	}
	block := instrs[0].Block()
	tested, failing := errorTest(block)
	for i, next := range block.Succs {
		known := failure
		if tested != nil && i == failing {
			known = tested
		} else if tested != nil && tested == failure {
			continue
		}
		for _, instr := range next.Instrs {
			if phi, ok := instr.(*ssa.Phi); ok && phi.Edges[slices.Index(next.Preds, block)] == known {
				known = phi
			}
		}
		if key := [2]any{next, known}; !w.closed[next] && !w.seen[key] {
			w.seen[key] = true
			w.from(next.Instrs, known)
		}
	}
}

// errorTest returns the error that a block compares with nil, if it does, and
// the successor that it takes when the error is not nil. An error that lives
// in a variable is represented by that variable.
func errorTest(block *ssa.BasicBlock) (ssa.Value, int) {
	branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If)
	if !ok {
		return nil, 0
	}
	test, ok := branch.Cond.(*ssa.BinOp)
	if !ok || !isError(test.X.Type()) {
		return nil, 0
	}
	if _, ok := test.Y.(*ssa.Const); !ok {
		return nil, 0
	}
	err := test.X
	if load, ok := err.(*ssa.UnOp); ok {
		err = load.X
	}
	if test.Op == token.NEQ {
		return err, 0
	}
	return err, 1
}

// exits reports whether an instruction ends the program.
func exits(instr ssa.Instruction) bool {
	call, ok := instr.(*ssa.Call)
	if !ok || valueflow.Callee(&call.Call) == nil {
		return false
	}
	return slices.Contains([]string{"Exit", "Fatal", "Fatalf", "Fatalln", "Panic", "Panicf"}, valueflow.Callee(&call.Call).Name())
}

// leaks reports whether fn can return a server, and no error, from one of the
// open instructions.
func (s *survey) leaks(fn *ssa.Function, open map[ssa.Instruction]bool) bool {
	for instr := range valueflow.Instructions(fn) {
		ret, ok := instr.(*ssa.Return)
		if !ok || !open[ret] {
			continue
		}
		holds, failed := false, false
		for _, result := range ret.Results {
			result = returned(result, ret)
			c, isConst := result.(*ssa.Const)
			zero := isConst && c.Value == nil
			holds = holds || !zero && s.holdsServer(result.Type(), 0)
			failed = failed || !zero && isError(result.Type())
		}
		if holds && !failed {
			return true
		}
	}
	return false
}

// returned undoes the detour through a variable that a result takes in a
// function with a defer statement.
func returned(result ssa.Value, ret *ssa.Return) ssa.Value {
	if load, ok := result.(*ssa.UnOp); ok {
		for _, instr := range slices.Backward(ret.Block().Instrs) {
			if store, ok := instr.(*ssa.Store); ok && store.Addr == load.X {
				return store.Val
			}
		}
	}
	return result
}

// handsOut reports whether the callers of fn can get at a server through its
// results.
func (s *survey) handsOut(fn *ssa.Function) bool {
	for result := range fn.Signature.Results().Variables() {
		if s.holdsServer(result.Type(), 0) {
			return true
		}
	}
	return false
}

func (s *survey) holdsServer(t types.Type, depth int) bool {
	if s.serverKind(t) != nil {
		return true
	}
	if named := namedOf(t); depth > 4 || named != nil && named.Obj().Pkg() != nil && !s.given(named.Obj().Pkg()) && !s.known.Packages[named.Obj().Pkg().Path()] {
		return false
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return s.holdsServer(f.Type(), depth+1) })
	case interface{ Elem() types.Type }:
		return s.holdsServer(u.Elem(), depth+1)
	}
	return false
}

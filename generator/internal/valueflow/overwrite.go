package valueflow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Overwritten reports whether a store is replaced before anything but its own
// function can read it, as the first one is in
//
//	config.Tools = raw
//	config.Tools, err = wrap(config.Tools)
//
// Only the loads in between see its value.
func (p *Program) Overwritten(store *ssa.Store) bool { return p.overwritten[store] }

// indexOverwrites looks for lists in local variables that a call's result replaces.
func (p *Program) indexOverwrites(fn *ssa.Function) {
	for instr := range Instructions(fn) {
		store, ok := instr.(*ssa.Store)
		if !ok || !returnedList(store.Val) {
			continue
		}
		addr, path := store.Addr, []int(nil)
		for field, ok := addr.(*ssa.FieldAddr); ok; field, ok = addr.(*ssa.FieldAddr) {
			addr, path = field.X, slices.Insert(path, 0, field.Field)
		}
		variable, ok := addr.(*ssa.Alloc)
		if !ok {
			continue
		}
		var early accesses
		open := between(variable, store)
		if !early.collect(variable, path, func(use ssa.Instruction) bool { return open[use] }) {
			continue
		}
		for _, earlier := range early.stores {
			if !p.overwritten[earlier] {
				p.overwritten[earlier] = true
				for _, load := range early.loads {
					p.interim[load] = append(p.interim[load], earlier)
				}
			}
		}
	}
}

func returnedList(v ssa.Value) bool {
	switch v.Type().Underlying().(type) {
	case *types.Slice, *types.Map:
	default:
		return false
	}
	if extract, ok := v.(*ssa.Extract); ok {
		v = extract.Tuple
	}
	call, ok := v.(*ssa.Call)
	return ok && Callee(&call.Call) != nil
}

// between returns the instructions that can run after from and before to.
func between(from, to ssa.Instruction) map[ssa.Instruction]bool {
	open := map[ssa.Instruction]bool{}
	var walk func([]ssa.Instruction)
	walk = func(instrs []ssa.Instruction) {
		for _, instr := range instrs {
			if instr == to || open[instr] {
				return
			}
			open[instr] = true
		}
		for _, next := range instrs[0].Block().Succs {
			walk(next.Instrs)
		}
	}
	walk(from.Block().Instrs[slices.Index(from.Block().Instrs, from):])
	return open
}

// accesses are the uses of one location.
type accesses struct {
	stores []*ssa.Store
	loads  []*ssa.UnOp
}

// collect gathers the uses of the field at a path below addr. It reports false
// if the field can be reached in any other way.
func (a *accesses) collect(addr ssa.Value, path []int, counts func(ssa.Instruction) bool) bool {
	for _, use := range *addr.Referrers() {
		if field, ok := use.(*ssa.FieldAddr); ok && len(path) > 0 {
			if field.Field == path[0] && !a.collect(field, path[1:], counts) {
				return false
			}
		} else if !counts(use) {
			continue
		} else if store, ok := use.(*ssa.Store); ok && store.Addr == addr {
			if len(path) == 0 {
				a.stores = append(a.stores, store)
			} else if !a.collectLiteral(store.Val, path) {
				return false
			}
		} else if load, ok := use.(*ssa.UnOp); ok && len(path) == 0 && load.Op == token.MUL {
			a.loads = append(a.loads, load)
		} else {
			return false
		}
	}
	return true
}

// collectLiteral is collect for a struct literal, which SSA fills in a variable
// of its own and then copies.
func (a *accesses) collectLiteral(v ssa.Value, path []int) bool {
	load, ok := v.(*ssa.UnOp)
	if !ok || len(*load.Referrers()) != 1 {
		return false
	}
	literal, ok := load.X.(*ssa.Alloc)
	return ok && literal.Comment == "complit" && !literal.Heap &&
		a.collect(literal, path, func(use ssa.Instruction) bool { return use != load })
}

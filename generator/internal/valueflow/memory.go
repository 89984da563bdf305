package valueflow

import (
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A write puts a value at a path below what base points to.
type write struct {
	base   ssa.Value
	steps  []string
	typ    types.Type
	value  func(*frame) *node
	placed bool
}

// A place is a location in memory, whichever call allocated it.
type place struct {
	root ssa.Value
	path string
}

// A landing is a write through a pointer, at one place that it may reach.
type landing struct {
	write     *write
	allocated *frame // of the place
	caller    *frame // of the function that writes
}

type memory struct {
	direct   map[place][]*write  // writes that name their allocation
	indirect map[string][]*write // the others, by their last step
	landed   map[place][]landing
	readers  map[place][]*Origin
	filled   map[place]bool            // places that hold a direct write
	entries  map[ssa.Value][]ssa.Value // the keys of a map's direct writes

	overwritten map[*ssa.Store]bool
	interim     map[*ssa.UnOp][]*ssa.Store // the overwritten stores that a load sees
}

func newMemory() memory {
	return memory{
		direct:   map[place][]*write{},
		indirect: map[string][]*write{},
		landed:   map[place][]landing{},
		readers:  map[place][]*Origin{},
		filled:   map[place]bool{},
		entries:  map[ssa.Value][]ssa.Value{},

		overwritten: map[*ssa.Store]bool{},
		interim:     map[*ssa.UnOp][]*ssa.Store{},
	}
}

// decoders matches library functions that fill in what their arguments point to.
var decoders = regexp.MustCompile(`^(Unmarshal|Decode|Scan|Sscan|Bind|Parse|Process)|Var$|VarP$`)

func (p *Program) indexWrites(instr ssa.Instruction) {
	of := func(v ssa.Value) func(*frame) *node {
		return func(f *frame) *node { return p.valueIn(v, instr.Block(), f) }
	}
	switch instr := instr.(type) {
	case *ssa.Store:
		if !p.overwritten[instr] {
			p.record(instr.Addr, instr.Val.Type(), of(instr.Val))
		}
	case *ssa.Send:
		p.record(instr.Chan, instr.X.Type(), of(instr.X), anyElement)
	case *ssa.MapUpdate:
		entry := anyElement
		if _, ok := instr.Map.(*ssa.MakeMap); ok {
			entry = element(len(p.entries[instr.Map]))
			p.entries[instr.Map] = append(p.entries[instr.Map], instr.Key)
		}
		p.record(instr.Map, instr.Key.Type(), of(instr.Key), entry, mapKey)
		p.record(instr.Map, instr.Value.Type(), of(instr.Value), entry, mapValue)
	case *ssa.Call:
		p.indexLibraryWrites(instr)
	}
}

func (p *Program) indexLibraryWrites(call *ssa.Call) {
	args := call.Call.Args
	if builtin, ok := call.Call.Value.(*ssa.Builtin); ok && builtin.Name() == "copy" {
		p.record(args[0], typeAt(args[0].Type(), anyElement), func(f *frame) *node {
			return p.read(p.elements(p.value(args[1], f), nil))
		}, anyElement)
	}
	fn, ok := call.Call.Value.(*ssa.Function)
	if !ok || len(generic(fn).Blocks) > 0 || Object(fn) == nil {
		return
	}
	if Object(fn).FullName() == "maps.Copy" {
		for _, half := range []string{mapKey, mapValue} {
			p.record(args[0], typeAt(args[0].Type(), half), func(f *frame) *node {
				return p.field(p.elements(p.value(args[1], f), nil), half)
			}, anyElement, half)
		}
	}
	if !decoders.MatchString(Object(fn).Name()) {
		return
	}
	if len(args) > 0 && call.Call.Signature().Variadic() {
		args = slices.Concat(args, spread(args[len(args)-1]))
	}
	for _, arg := range args {
		if box, ok := arg.(*ssa.MakeInterface); ok {
			arg = box.X
		}
		if pointer, ok := arg.Type().Underlying().(*types.Pointer); ok {
			p.record(arg, pointer.Elem(), func(f *frame) *node {
				decoded := p.part(p.root(call, f), "#"+arg.Name())
				decoded.Type = pointer.Elem()
				return p.only(decoded)
			})
		}
	}
}

// spread returns the arguments that a call lists for a variadic parameter.
func spread(variadic ssa.Value) []ssa.Value {
	slice, ok := variadic.(*ssa.Slice)
	if !ok || slice.X.Referrers() == nil {
		return nil
	}
	var args []ssa.Value
	for _, use := range *slice.X.Referrers() {
		if addr, ok := use.(*ssa.IndexAddr); ok {
			for _, use := range *addr.Referrers() {
				if store, ok := use.(*ssa.Store); ok {
					args = append(args, store.Val)
				}
			}
		}
	}
	return args
}

func (p *Program) record(addr ssa.Value, t types.Type, value func(*frame) *node, steps ...string) {
	for {
		if field, ok := addr.(*ssa.FieldAddr); ok {
			addr, steps = field.X, slices.Insert(steps, 0, "."+FieldOf(field).Name())
		} else if index, ok := addr.(*ssa.IndexAddr); ok {
			addr, steps = index.X, slices.Insert(steps, 0, arrayIndex(index))
		} else {
			break
		}
	}
	w := &write{base: addr, steps: steps, typ: t, value: value}
	switch addr.(type) {
	case *ssa.Alloc, *ssa.Global, *ssa.MakeMap, *ssa.MakeSlice, *ssa.MakeChan:
		at := place{addr, strings.Join(steps, "")}
		p.direct[at] = append(p.direct[at], w)
		for i := range steps {
			p.filled[place{addr, strings.Join(steps[:i], "")}] = true
		}
	default:
		last := ""
		if len(steps) > 0 {
			last = steps[len(steps)-1]
		}
		p.indirect[last] = append(p.indirect[last], w)
	}
}

// FieldOf returns the field whose address is taken.
func FieldOf(addr *ssa.FieldAddr) *types.Var { return fieldAt(addr.X.Type(), addr.Field) }

func fieldAt(t types.Type, index int) *types.Var {
	return core(deref(core(t))).(*types.Struct).Field(index)
}

// core returns the underlying type, which for a type parameter is that of the
// first type in its constraint.
func core(t types.Type) types.Type {
	constraint, ok := t.Underlying().(*types.Interface)
	if !ok {
		return t.Underlying()
	}
	for embedded := range constraint.EmbeddedTypes() {
		if union, ok := embedded.(*types.Union); ok {
			embedded = union.Term(0).Type()
		}
		if found := core(embedded); !types.IsInterface(found) {
			return found
		}
	}
	return constraint
}

func element(i int) string { return "[" + strconv.Itoa(i) + "]" }

// arrayIndex returns the step for a constant index of an array. The index of a
// slice says nothing, since the slice may start anywhere in its array.
func arrayIndex(index *ssa.IndexAddr) string {
	if c, ok := index.Index.(*ssa.Const); ok && c.Value != nil && inline(deref(index.X.Type())) {
		return element(int(c.Int64()))
	}
	return anyElement
}

type (
	onlyKey     struct{ origin *Origin }
	contentsKey struct{ origin *Origin }
	readKey     struct{ from *node }
	partsKey    struct {
		of   *node
		step string
	}
	elementsKey struct {
		of  *node
		key ssa.Value
	}
)

func (p *Program) only(o *Origin) *node {
	return p.node(onlyKey{o}, func(n *node) { p.add(n, o, nil) })
}

// parts returns the locations one step below the origins of a node.
func (p *Program) parts(of *node, step string) *node {
	return p.node(partsKey{of, step}, func(n *node) {
		of.choose(func(o *Origin, when Cond) { p.add(n, p.part(o, step), when) })
	})
}

func (p *Program) field(of *node, step string) *node { return p.read(p.parts(of, step)) }

// elements returns the locations of the elements of containers. A key, if it
// is constant, rules out the entries of a map that have another.
func (p *Program) elements(of *node, key ssa.Value) *node {
	return p.node(elementsKey{of, key}, func(n *node) {
		of.watch(func(o *Origin, when Cond) {
			p.add(n, p.part(o, anyElement), when)
			for i := range arrayLen(o) {
				p.add(n, p.part(o, element(i)), p.indexed(key, o, i).and(when))
			}
			for i, written := range p.entries[o.Value] {
				if !distinct(key, written) {
					p.add(n, p.part(o, element(i)), when)
				}
			}
		})
	})
}

// indexed is the condition under which an index selects element i of an array.
// It keeps rows[i].verb with rows[i].noun, and verbs[i] with nouns[i].
func (p *Program) indexed(index ssa.Value, array *Origin, i int) Cond {
	if _, constant := index.(*ssa.Const); index == nil || constant {
		return nil
	}
	when := Cond{{p.number(index), int32(i)}}
	if row := typeAt(array.Type, anyElement); inline(deref(row)) {
		when = when.and(Cond{{p.number([2]any{index, row.String()}), array.id}})
	}
	return when
}

// maxArray is the length above which an array is a buffer and not a table.
const maxArray = 1 << 13

func arrayLen(o *Origin) int {
	if o.Type != nil && !o.Unseen() {
		if array, ok := o.Type.Underlying().(*types.Array); ok && array.Len() <= maxArray {
			return int(array.Len())
		}
	}
	return 0
}

func distinct(a, b ssa.Value) bool {
	x, _ := a.(*ssa.Const)
	y, _ := b.(*ssa.Const)
	return x != nil && y != nil && x.Value != nil && y.Value != nil &&
		x.Value.Kind() == y.Value.Kind() && constant.Compare(x.Value, token.NEQ, y.Value)
}

// read returns the values at the locations of a node.
func (p *Program) read(from *node) *node {
	return p.node(readKey{from}, func(n *node) {
		from.choose(func(o *Origin, when Cond) { p.readInto(n, o, when) })
	})
}

func (p *Program) readInto(n *node, at *Origin, when Cond) {
	if inline(at.Type) {
		p.add(n, at, when)
	} else {
		p.flow(p.contents(at), n, when)
	}
}

// contents returns what is written to a location, by itself or as a part of
// the struct or array around it.
func (p *Program) contents(at *Origin) *node {
	return p.node(contentsKey{at}, func(n *node) {
		here := place{at.Value, at.path}
		for _, w := range p.direct[here] {
			p.flow(w.value(at.frame), n, nil)
		}
		p.readers[here] = append(p.readers[here], at)
		for _, l := range p.landed[here] {
			p.deliver(l, at)
		}
		p.placeWrites("", at)
		if at.parent != nil {
			p.placeWrites(at.step, at)
			if at.step != pointee && inline(at.parent.Type) {
				p.contents(at.parent).choose(func(source *Origin, when Cond) {
					p.readInto(n, p.part(source, at.step), when)
				})
			}
		}
		p.deadEnds = append(p.deadEnds, func() {
			if p.neverWritten(at) {
				zero := ssa.NewConst(nil, at.Type)
				p.implied[zero] = true
				p.add(n, p.root(zero, nil), nil)
			}
		})
		if at.Unseen() && !inline(at.Type) {
			if modelled := p.libraryContents(at); modelled != nil {
				p.flow(modelled, n, nil)
			} else {
				p.add(n, p.part(at, pointee), nil)
			}
		}
	})
}

// neverWritten reports whether a location is a variable that is never set, or
// a field that a literal leaves out.
func (p *Program) neverWritten(at *Origin) bool {
	if at.Type == nil || at.Unseen() || at.Whole() && !isVariable(at.Value) || strings.Contains(at.path, anyElement) {
		return false
	}
	for o := at; o != nil; o = o.parent {
		if here := (place{o.Value, o.path}); len(p.direct[here])+len(p.landed[here]) > 0 {
			return false
		}
	}
	_, basic := at.Type.Underlying().(*types.Basic)
	return basic
}

func isVariable(v ssa.Value) bool {
	_, local := v.(*ssa.Alloc)
	_, global := v.(*ssa.Global)
	return local || global
}

// placeWrites finds out where the writes through pointers land, for those that
// end in the step and suit the location.
func (p *Program) placeWrites(step string, at *Origin) {
	for _, w := range p.indirect[step] {
		if w.placed || !mayEqual(w.typ, at.Type) || at.Type == nil && step == "" || step != "" && w.misses(at.parent) {
			continue
		}
		w.placed = true
		p.value(w.base, nil).watch(func(o *Origin, when Cond) {
			here := place{o.Value, o.path + strings.Join(w.steps, "")}
			for _, caller := range p.framesIn(when, w.base.Parent()) {
				l := landing{w, o.frame, caller}
				if slices.Contains(p.landed[here], l) {
					continue
				}
				p.landed[here] = append(p.landed[here], l)
				for _, reader := range p.readers[here] {
					p.deliver(l, reader)
				}
			}
		})
	}
}

// misses reports whether w writes to a struct or map of another type than the holder.
func (w *write) misses(holder *Origin) bool {
	written := deref(w.base.Type())
	for _, step := range w.steps[:len(w.steps)-1] {
		written = typeAt(written, step)
	}
	return isKeyed(written) && isKeyed(holder.Type) && !parameterized(written) && !parameterized(holder.Type) &&
		!types.IdenticalIgnoreTags(written.Underlying(), holder.Type.Underlying())
}

func isKeyed(t types.Type) bool {
	if t == nil {
		return false
	}
	_, isStruct := t.Underlying().(*types.Struct)
	_, isMap := t.Underlying().(*types.Map)
	return isStruct || isMap
}

// framesIn returns the calls of fn that a condition allows, so that a setter
// writes each caller's value to that caller's object.
func (p *Program) framesIn(when Cond, fn *ssa.Function) []*frame {
	var frames []*frame
	point := p.number(fn)
	for _, site := range p.static[fn] {
		if slices.Contains(when, choice{point, p.number(site)}) {
			frames = append(frames, p.enter(nil, site, target{fn: fn}))
		}
	}
	if len(frames) == 0 || p.taken[fn] != nil || fn.Signature.Recv() != nil && len(p.invokes[Object(fn).Name()]) > 0 {
		return []*frame{nil}
	}
	return frames
}

func (p *Program) deliver(l landing, reader *Origin) {
	if !l.allocated.overlaps(reader.frame) {
		return
	}
	var when Cond
	if l.caller != nil {
		when = Cond{{p.number(l.caller.fn), p.number(l.caller.site)}}
	}
	p.flow(l.write.value(l.caller), p.contents(reader), when)
}

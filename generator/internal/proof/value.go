package proof

import (
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

type kind uint8

const (
	unknown  kind = iota // id, if not 0, is the same for values that are equal
	zero                 // nil, or the zero value of any type
	literal              // a constant
	test                 // whether the unknown id equals a constant, or if negated differs
	subject              // what the run follows
	pointer              // to a path in the object id; also a slice or a map
	gap                  // to some element of the open list id that is not known
	wrapper              // the object id, which a framework made of its parts
	function             // fn, with its free variables as parts
	box                  // an interface that holds one part, of type typ
	record               // a struct, an array or a tuple
	length               // of the open list id
	cursor               // an index or an iterator that goes through the list id
)

// A value is what a run knows about one Go value. It is never changed in place.
type value struct {
	kind     kind
	id       int
	path     path
	constant constant.Value // nil stands for nil
	negated  bool
	fn       *ssa.Function
	typ      types.Type
	iface    types.Type // that a box was made as
	parts    []value

	zeroed  bool // a record's further parts are zero, and not unknown
	guarded bool // a record is a configuration that the guard has had

	visited uint64 // the known elements that a cursor has been at
	at      int    // the one that it is at, or inGap or moved

	copied ssa.Instruction // the last store that copied the subject in a struct
}

// Where a cursor is when it is not at a known element.
const (
	inGap = -1
	moved = -2 // one past where it was, and not yet compared with the length
)

// A path leads to a part of a record. Each rune is an index.
type path string

func (p path) to(index int) path { return p + path(rune(index)) }

func (p path) within(outer path) bool { return len(p) >= len(outer) && p[:len(outer)] == outer }

func boolean(b bool) value { return value{kind: literal, constant: constant.MakeBool(b)} }

func integer(n int) value { return value{kind: literal, constant: constant.MakeInt64(int64(n))} }

func tuple(parts ...value) value { return value{kind: record, parts: parts} }

func (v value) integer() (int, bool) {
	if v.kind != literal || v.constant.Kind() != constant.Int {
		return 0, false
	}
	n, exact := constant.Int64Val(v.constant)
	return int(n), exact
}

// refers reports whether v can lead to memory, code or the subject.
func (v value) refers() bool {
	switch v.kind {
	case subject, pointer, gap, wrapper, function:
		return true
	}
	return slices.ContainsFunc(v.parts, value.refers)
}

func (v value) part(index int) value {
	switch {
	case v.kind == subject || v.kind == wrapper:
		return v
	case v.kind == record && index < len(v.parts):
		return v.parts[index]
	case v.kind == zero || v.zeroed:
		return value{kind: zero}
	}
	return value{}
}

func (v value) get(at path) value {
	for _, index := range at {
		v = v.part(int(index))
	}
	return v
}

// with returns v with another value at a path.
func (v value) with(at path, to value) value {
	steps := []rune(at)
	if len(steps) == 0 {
		return to
	}
	index := int(steps[0])
	changed := v.asRecord()
	changed.parts = make([]value, max(len(changed.parts), index+1))
	for i := range changed.parts {
		changed.parts[i] = v.part(i)
	}
	changed.parts[index] = v.part(index).with(path(steps[1:]), to)
	return changed
}

func (v value) asRecord() value {
	if v.kind == record {
		return v
	}
	return value{kind: record, zeroed: v.kind == zero}
}

// mapped returns v with f applied to each of its parts.
func (v value) mapped(f func(value) value) value {
	v.parts = slices.Clone(v.parts)
	for i, part := range v.parts {
		v.parts[i] = f(part)
	}
	return v
}

// typed spells out a zero that is a number, a string or a boolean.
func (v value) typed(t types.Type) value {
	basic, ok := t.Underlying().(*types.Basic)
	switch {
	case v.kind != zero || !ok:
	case basic.Info()&types.IsBoolean != 0:
		return boolean(false)
	case basic.Info()&types.IsInteger != 0:
		return integer(0)
	case basic.Info()&types.IsString != 0:
		return value{kind: literal, constant: constant.MakeString("")}
	case basic.Info()&types.IsNumeric != 0:
		return value{}
	}
	return v
}

func same(a, b value) bool {
	return a.kind == b.kind && a.id == b.id && a.path == b.path && a.fn == b.fn && a.negated == b.negated &&
		sameConstant(a.constant, b.constant) && slices.EqualFunc(a.parts, b.parts, same)
}

func sameConstant(a, b constant.Value) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return a.ExactString() == b.ExactString()
}

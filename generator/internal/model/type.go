package model

import (
	"encoding/json"
	"go/types"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// Kind is the Go representation of a Type. A named Go type has the kind of
// its underlying type.
type Kind int

// The kinds.
const (
	Any     Kind = iota // any: untyped, or a union that no one Go type holds
	Bool                // bool
	Int                 // a signed integer of Type.Bits
	Uint                // an unsigned integer of Type.Bits
	Float               // a float of Type.Bits
	String              // string
	Time                // time.Time, as RFC 3339 text
	Bytes               // []byte, as base64 text
	Raw                 // json.RawMessage
	Custom              // a Go type with its own JSON or text methods
	Pointer             // *Elem; nil is absent or null
	Array               // []Elem, or [Len]Elem
	Map                 // map[Key]Elem
	Object              // a struct
)

// A Type is a JSON schema together with the Go type that holds its values.
// Types form a graph, which is cyclic where a schema is recursive.
type Type struct {
	Kind Kind
	Pos  diag.Pos
	Doc  string

	// Name is the Go name of a type that the generator declares, and Go is a
	// type from the user's code. With neither, the type is spelled from its
	// parts. Several Types may share a Name or a Go and differ in their
	// constraints and marks.
	Name string
	Go   types.Type

	Bits   int      // Int, Uint, Float: 8 to 64; 0 for Go's int and uint
	Len    int64    // Array: the length of a Go array, or 0 for a slice
	Key    *Type    // Map: nil for string. On any other kind it only holds marks.
	Elem   *Type    // Pointer, Array, Map
	Fields []*Field // Object

	// An Any may have Elem, Fields and Extra too. They are all of kind Any, and
	// only say where inside the value further marks stand. So do the Fields of a Map.

	// Extra is the type of an open Object's undeclared properties, which the
	// struct holds in the field named ExtraField, a map[string]Extra. It is
	// nil for a closed Object.
	Extra      *Type
	ExtraField string

	// Duration marks an Int that counts nanoseconds, and is also read from text such as "30s".
	Duration bool

	// Marshals and Unmarshals say how a Custom type crosses JSON.
	Marshals, Unmarshals Method

	// Nullable is set where the schema allows null, which is then nil. An
	// item, a map's value or a result that is a Pointer always allows it.
	Nullable bool
	// External marks the types of an external tool, whose values are passed on
	// as they were given: no default is inserted, and an allowed null is kept.
	External bool
	// Constants name the values of an enum that the generator declares.
	Constants []Constant
	// Notes are the annotations other than Doc, such as title and examples.
	Notes []Keyword

	Constraints
	Marks
}

// A Constant is one value of an enum under its Go name.
type Constant struct {
	Name  string
	Value json.RawMessage
}

// Method says which pair of encoding interfaces a Custom type implements.
type Method int

// The methods.
const (
	NoMethod   Method = iota // encoding/json's default for the underlying type
	JSONMethod               // MarshalJSON or UnmarshalJSON
	TextMethod               // MarshalText or UnmarshalText
)

// A Field is a property of an Object.
type Field struct {
	Name   string // in JSON and CEL
	GoName string
	Pos    diag.Pos
	Doc    string
	Type   *Type

	// Via lists the embedded structs that lead to a promoted field.
	Via []Embedded

	// Optional fields may be absent. One whose Go type can be nil is absent
	// when it is nil. Any other, which only the user's own structs have, can
	// always be read, and counts as given when it is not the zero value.
	Optional bool
	// KeepsNull is set on an optional Pointer whose Elem is nil for null.
	KeepsNull bool
	// Default is the JSON value that policy sees when the field is absent.
	Default json.RawMessage
	// Notes are the annotations that stand on the property and not on its type.
	Notes []Keyword

	OmitEmpty, OmitZero bool // the options of a Go field's json tag
	Quoted              bool // the tag's "string" option
}

// Embedded is one step from a struct to a struct embedded in it.
type Embedded struct {
	GoName  string
	Go      types.Type // the struct, without the pointer
	Pointer bool
}

// Constraints are the JSON Schema keywords that a Go type does not enforce by
// itself. Numbers and values are kept as JSON text, so that they stay exact.
type Constraints struct {
	Enum []json.RawMessage // const is an enum of one

	Minimum, Maximum                   json.Number
	ExclusiveMinimum, ExclusiveMaximum json.Number
	MultipleOf                         json.Number

	MinLength, MaxLength *int
	Pattern, Format      string

	MinItems, MaxItems *int
	UniqueItems        bool

	// Also holds what the fields above cannot say, such as the forms of a
	// union. The value's JSON must match each of these schemas.
	Also []*Schema
}

// A Schema is JSON Schema 2020-12 as a graph, in which $ref is an edge.
type Schema struct {
	Name     string // for an entry in $defs, should it need one
	Never    bool   // the schema false
	Keywords []Keyword
}

// A Keyword has a Value, or else Schemas: one, a list, or one for each of Keys.
type Keyword struct {
	Name    string
	Value   json.RawMessage
	Schemas []*Schema
	Keys    []string
	Note    bool // advertised and not enforced
}

// Marks are the policy keys that stand on a schema. On a container or an
// untyped value they cover every scalar inside it, and the gates cover keys too.
type Marks struct {
	Secret bool
	Origin string // the kind of a control argument
	Links  string // the kind of each URL in the text
	Words  string // the kind of the one value that free text may add to the prompt's words
	Within *List  // directories
	Hosts  *List

	Commands *Commands
}

// Gates reports whether some mark can stop a call, as all but Secret can.
func (m Marks) Gates() bool { return m != Marks{Secret: m.Secret} }

// Kinds returns the kinds that the marks of data flow name.
func (m Marks) Kinds() []string {
	return slices.DeleteFunc([]string{m.Origin, m.Links, m.Words}, func(kind string) bool { return kind == "" })
}

// A List holds literal strings and references to params.
type List struct {
	Pos    diag.Pos
	Values []string
	Params []Ref // without the "params." prefix
	// Entries are both kinds as they were written, since their order matters.
	Entries []string
	// Except holds the patterns beside a list of within, or is nil.
	Except *List
}

// A Ref is a name where the user wrote it.
type Ref struct {
	Name string
	Pos  diag.Pos
}

// Field returns the property of an Object with the JSON name, or nil.
func (t *Type) Field(name string) *Field {
	for _, f := range t.Fields {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// Deref returns the type behind any pointers.
func (t *Type) Deref() *Type {
	for t.Kind == Pointer {
		t = t.Elem
	}
	return t
}

// Nilable reports whether nil is a value of the Go type.
func (t *Type) Nilable() bool {
	switch t.Kind {
	case Any, Bytes, Raw, Pointer, Map:
		return true
	case Array:
		return t.Len == 0
	default:
		return false
	}
}

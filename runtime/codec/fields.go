package codec

import (
	"slices"
	"strconv"
	"strings"
)

// Fields reads, checks and writes a struct through one function that lists its
// fields, a line for each:
//
//	codec.Required(f.Key("owner"), &v.Owner, codec.Text)
//	codec.Optional(f.Key("page").SkipBlank().AtLeast(1), &v.Page, codec.Integer)
//	codec.Others(f, &v.Extra)
//
// The list is gone through once for each key that is read. That is slower than a
// decoder, a validator and an encoder of its own, and a quarter of their length.
// A Fields serves one call at a time.
type Fields struct {
	list func(*Fields)
	keys Keys

	pass   pass
	field  field // the one whose line is being run
	object Object
	found  bool // some line has read the object's key
	reader *Reader
	writer *Writer

	decoded bool  // the strings are known to be UTF-8
	err     error // of the first check that failed
}

// A pass is what one run through the list does.
type pass uint8

const (
	listing pass = iota
	clearing
	reading
	checking
	writing
)

// A field is what a line says of its key.
type field struct {
	key         string
	null        *bool
	skipsBlank  bool
	notBlank    bool
	choices     []string
	least, most bound
}

type bound struct {
	value float64
	set   bool
}

// NewFields returns the Fields of the struct that list goes through.
func NewFields(list func(*Fields)) *Fields {
	f := &Fields{list: list}
	f.run(listing)
	f.keys = NewKeys(f.keys.required, f.keys.optional)
	return f
}

func (f *Fields) run(p pass) {
	f.pass = p
	f.list(f)
}

// Decode reads the struct.
func (f *Fields) Decode(r *Reader) {
	f.run(clearing)
	f.reader = r
	f.object = r.Object(&f.keys)
	for f.object.Next() {
		f.found = false
		f.run(reading)
		if !f.found {
			f.object.Unknown()
		}
	}
	f.object = Object{}
}

// Validate checks the struct's constraints. Decoded says that it is from Decode.
func (f *Fields) Validate(decoded bool) error {
	f.decoded, f.err = decoded, nil
	f.run(checking)
	return f.err
}

// Encode writes the struct.
func (f *Fields) Encode(w *Writer) {
	if w.Object() {
		f.writer = w
		f.run(writing)
		w.End()
	}
}

// Key starts the line of a field.
func (f *Fields) Key(key string) *Fields {
	f.field = field{key: key, choices: f.field.choices[:0]}
	return f
}

// KeepNull notes in *null that the field came as null, and writes it so.
func (f *Fields) KeepNull(null *bool) *Fields {
	f.field.null = null
	return f
}

// SkipBlank reads an empty string as an absent field.
func (f *Fields) SkipBlank() *Fields {
	f.field.skipsBlank = true
	return f
}

// NotBlank reads an empty string as [Reader.BlankText] does.
func (f *Fields) NotBlank() *Fields {
	f.field.notBlank = true
	return f
}

// OneOf allows only these values of a [Text].
func (f *Fields) OneOf(choices ...string) *Fields {
	if f.pass == checking {
		f.field.choices = append(f.field.choices, choices...)
	}
	return f
}

// AtLeast is the minimum of a [Number] or an [Integer].
func (f *Fields) AtLeast(least float64) *Fields {
	f.field.least = bound{least, true}
	return f
}

// AtMost is the maximum of a [Number] or an [Integer].
func (f *Fields) AtMost(most float64) *Fields {
	f.field.most = bound{most, true}
	return f
}

// Required is a field that is always there.
func Required[T any](f *Fields, v *T, form func(*Fields, *T)) {
	if f.pass == clearing {
		*v = *new(T)
	}
	if f.atRequired() {
		form(f, v)
	}
}

// Optional is a field that is a nil pointer when it is absent.
func Optional[T any](f *Fields, v **T, form func(*Fields, *T)) {
	if f.pass == clearing {
		*v = nil
	}
	if !f.atOptional(*v != nil) {
		return
	}
	if f.pass == reading {
		*v = new(T)
	}
	form(f, *v)
}

// Nilable is a slice, a map or an untyped field, which is nil when it is absent.
func Nilable[T any](f *Fields, v *T, given bool, form func(*Fields, *T)) {
	if f.pass == clearing {
		*v = *new(T)
	}
	if f.atOptional(given) {
		form(f, v)
	}
}

// Others are the properties that an open object does not declare. They come last.
func Others(f *Fields, extra *map[string]any) {
	switch {
	case f.pass == clearing:
		*extra = nil
	case f.pass == reading && !f.found:
		f.found = true
		ReadExtra(&f.object, extra, ReadAny)
	case f.pass == checking && f.err == nil:
		f.err = f.keys.CheckOthers(*extra)
	case f.pass == writing:
		WriteExtra(f.writer, *extra, WriteAny)
	}
}

// atRequired reports whether this pass has work with the field's value.
func (f *Fields) atRequired() bool {
	switch f.pass {
	case listing:
		f.keys.required = append(f.keys.required, f.field.key)
	case reading:
		return f.claimKey()
	case checking:
		return f.err == nil
	case writing:
		f.writer.Key(f.field.key)
		return true
	}
	return false
}

// atOptional is atRequired for a field that may be absent or null.
func (f *Fields) atOptional(given bool) bool {
	keepsNull := f.field.null != nil
	switch {
	case f.pass == listing:
		f.keys.optional = append(f.keys.optional, f.field.key)
	case f.pass == clearing && keepsNull:
		*f.field.null = false
	case f.pass == reading:
		return f.claimKey() && !f.readAbsent()
	case given:
		return f.atRequired()
	case f.pass == writing && keepsNull && *f.field.null:
		f.writer.Key(f.field.key).Null()
	}
	return false
}

func (f *Fields) claimKey() bool {
	if f.object.Key != f.field.key {
		return false
	}
	f.found = true
	return true
}

// readAbsent reads a value that stands for none, if one comes next.
func (f *Fields) readAbsent() bool {
	if !f.reader.Null() {
		return f.field.skipsBlank && f.reader.Blank() || f.field.notBlank && f.reader.BlankText()
	}
	if f.field.null != nil {
		*f.field.null = true
	}
	return true
}

// Form returns the form of any type, from its own functions. Check may be nil.
func Form[T any](read func(*Reader, *T), check func(*T, bool) error, write func(*Writer, *T)) func(*Fields, *T) {
	return func(f *Fields, v *T) {
		switch {
		case f.pass == reading:
			read(f.reader, v)
		case f.pass == writing:
			write(f.writer, v)
		case check != nil:
			f.refuse(check(v, f.decoded))
		}
	}
}

func (f *Fields) refuse(err error) {
	if err != nil && f.err == nil {
		f.err = Under(err, f.field.key)
	}
}

// Text is the form of a string.
func Text[T ~string](f *Fields, v *T) {
	switch f.pass {
	case reading:
		ReadString(f.reader, v)
	case writing:
		WriteString(f.writer, v)
	default:
		f.refuse(f.checkText(string(*v)))
	}
}

// Texts is the form of a list of strings.
func Texts[S ~[]T, T ~string](f *Fields, v *S) {
	switch f.pass {
	case reading:
		ReadSlice(f.reader, v, ReadString)
	case writing:
		WriteSlice(f.writer, *v, WriteString)
	default:
		for i, item := range *v {
			if err := f.checkText(string(item)); err != nil {
				f.refuse(Under(err, i))
			}
		}
	}
}

func (f *Fields) checkText(text string) error {
	choices := f.field.choices
	switch {
	case len(choices) > 0 && !slices.Contains(choices, text):
		quoted := make([]string, len(choices))
		for i, choice := range choices {
			quoted[i] = string(appendString(nil, choice))
		}
		if len(quoted) == 1 {
			return Invalid(Problem("const", quoted[0]))
		}
		return Invalid(Problem("enum", strings.Join(quoted, ", ")))
	case !f.decoded && !validText(text):
		return Invalid("must be valid UTF-8 text")
	}
	return nil
}

// Number is the form of a number that must be passed on exactly.
func Number[T ~float64](f *Fields, v *T) {
	switch {
	case f.pass == reading:
		ReadExactFloat(f.reader, v)
	case f.pass == writing:
		WriteFloat(f.writer, v)
	case !Finite(*v):
		f.refuse(Invalid(notFinite))
	default:
		f.checkBounds(float64(*v))
	}
}

// Integer is the form of a signed integer.
func Integer[T signed](f *Fields, v *T) {
	switch f.pass {
	case reading:
		ReadInt(f.reader, v)
	case writing:
		WriteInt(f.writer, v)
	default:
		f.checkBounds(float64(*v))
	}
}

func (f *Fields) checkBounds(n float64) {
	if least := f.field.least; least.set && n < least.value {
		f.refuse(Invalid(Problem("minimum", strconv.FormatFloat(least.value, 'f', -1, 64))))
	}
	if most := f.field.most; most.set && n > most.value {
		f.refuse(Invalid(Problem("maximum", strconv.FormatFloat(most.value, 'f', -1, 64))))
	}
}

// Boolean is the form of a boolean.
func Boolean[T ~bool](f *Fields, v *T) {
	switch f.pass {
	case reading:
		ReadBool(f.reader, v)
	case writing:
		WriteBool(f.writer, v)
	}
}

package codec

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"strconv"
	"time"
)

// A Writer builds canonical JSON: equal values give equal bytes. The zero
// value is ready to use.
type Writer struct {
	// Redact writes "[redacted]" in place of each secret value.
	Redact bool

	buf   []byte
	depth int
	err   error
}

// Reset empties the Writer. It leaves Redact as it is.
func (w *Writer) Reset() {
	if cap(w.buf) > keptBuffer {
		w.buf = nil
	}
	w.buf, w.depth, w.err = w.buf[:0], 0, nil
}

// Bytes returns the text, which is valid until the next Reset, or an error if
// the value held something that JSON cannot carry.
func (w *Writer) Bytes() ([]byte, error) {
	if w.err != nil {
		return nil, w.err
	}
	return w.buf, nil
}

// An unwritable is a fault in a value that is being written.
type unwritable struct{ *fault }

func (u unwritable) Error() string { return u.describe("a value") }
func (u unwritable) Unwrap() error { return u.fault }

func (w *Writer) fail(err error) {
	if w.err == nil {
		w.err = unwritable{asFault(Conceal(err))}
	}
}

func (w *Writer) enter(bracket byte) bool {
	w.depth++
	if w.depth > Deepest {
		w.fail(TooDeep())
	}
	w.buf = append(w.buf, bracket)
	return w.err == nil
}

func (w *Writer) leave(bracket byte) {
	w.depth--
	w.buf = append(w.buf, bracket)
}

// Object starts an object, and reports whether to go on with its members and
// End. It does not after an error, which stops a value that contains itself.
func (w *Writer) Object() bool { return w.enter('{') }

// End closes an object.
func (w *Writer) End() { w.leave('}') }

// Key starts a member of an object, and returns w for writing its value.
func (w *Writer) Key(key string) *Writer {
	if w.buf[len(w.buf)-1] != '{' {
		w.buf = append(w.buf, ',')
	}
	w.buf = append(appendString(w.buf, key), ':')
	return w
}

// Null writes null.
func (w *Writer) Null() { w.buf = append(w.buf, "null"...) }

// Redacted comes before a secret value. If Redact is set, it writes the
// stand-in and returns true.
func (w *Writer) Redacted() bool {
	if w.Redact {
		w.buf = append(w.buf, `"[redacted]"`...)
	}
	return w.Redact
}

// WriteString writes a string. Bytes that are not UTF-8 become U+FFFD.
func WriteString[T ~string](w *Writer, v *T) { w.buf = appendString(w.buf, string(*v)) }

// WriteBool writes a boolean.
func WriteBool[T ~bool](w *Writer, v *T) { w.buf = strconv.AppendBool(w.buf, bool(*v)) }

// WriteInt writes a signed integer.
func WriteInt[T signed](w *Writer, v *T) { w.buf = strconv.AppendInt(w.buf, int64(*v), 10) }

// WriteUint writes an unsigned integer.
func WriteUint[T unsigned](w *Writer, v *T) { w.buf = strconv.AppendUint(w.buf, uint64(*v), 10) }

// WriteFloat writes the shortest number that reads back as v.
func WriteFloat[T float](w *Writer, v *T) {
	switch size := math.Abs(float64(*v)); {
	case !Finite(*v):
		w.fail(Invalid(notFinite))
	case size == 0:
		w.buf = append(w.buf, '0')
	case T(size) < 1e-6 || T(size) >= 1e21:
		w.buf = strconv.AppendFloat(w.buf, float64(*v), 'e', -1, floatBits[T]())
	default:
		w.buf = strconv.AppendFloat(w.buf, float64(*v), 'f', -1, floatBits[T]())
	}
}

// WriteTime writes an RFC 3339 date and time.
func WriteTime(w *Writer, v *time.Time) {
	if !ValidTime(*v) {
		w.fail(Invalid(FormatProblem("date-time")))
	}
	w.buf = append(v.AppendFormat(append(w.buf, '"'), time.RFC3339Nano), '"')
}

// WriteBytes writes a base64 string.
func WriteBytes[T ~[]byte](w *Writer, v *T) {
	w.buf = append(base64.StdEncoding.AppendEncode(append(w.buf, '"'), *v), '"')
}

// WriteRaw writes the canonical form of JSON text, or null for no text.
func WriteRaw[T ~[]byte](w *Writer, v *T) { w.value(json.RawMessage(*v)) }

// WriteCustom writes a type that has JSON or text methods of its own.
func WriteCustom[T any](w *Writer, v *T) { w.value(v) }

// WriteQuoted writes a scalar inside a string, as the "string" option of a
// field's tag asks.
func WriteQuoted[T any](w *Writer, v *T, write func(*Writer, *T)) {
	start := len(w.buf)
	write(w, v)
	w.buf = appendString(w.buf[:start], string(w.buf[start:]))
}

// WriteAny writes an untyped value.
func WriteAny[T any](w *Writer, v *T) { w.value(*v) }

func (w *Writer) value(value any) {
	switch v := value.(type) {
	case nil:
		w.Null()
	case string:
		WriteString(w, &v)
	case bool:
		WriteBool(w, &v)
	case float64:
		if math.Abs(v) >= 1e21 && Finite(v) {
			w.decimal(value)
		} else {
			WriteFloat(w, &v)
		}
	case int64:
		WriteInt(w, &v)
	case []any:
		WriteSlice(w, v, WriteAny)
	case map[string]any:
		WriteMap(w, v, StringKey, WriteAny)
	default:
		normal, err := Normalize(value)
		if _, ok := normal.(json.Number); ok {
			w.decimal(normal)
		} else if err != nil {
			w.fail(err)
		} else {
			w.value(normal)
		}
	}
}

// decimal writes a long number. Many readers keep an integer exact only if it
// has no exponent, so one of up to 256 bits is written out.
func (w *Writer) decimal(number any) {
	const mostZeros = 77
	d, _ := decimalOf(number)
	w.buf = append(w.buf, d.text(mostZeros)...)
}

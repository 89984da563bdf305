package decl

import "github.com/guardgen/guardgen/runtime/codec"

// Values collects the marked values of one call, as text.
type Values struct {
	List []Value
	Err  error // why some value could not be read
}

// A Value stands under the mark with that index in Tool.Marks.
type Value struct {
	Mark int
	Text string
}

// ResultSecret is the mark of every value that Stages.Secrets adds.
const ResultSecret = 0

// Text adds a string, or a number's canonical text, under a mark.
func (vs *Values) Text(mark int, text string) { vs.List = append(vs.List, Value{mark, text}) }

// Any adds each string and number inside an untyped value.
func (vs *Values) Any(mark int, v any) {
	v, err := codec.Normalize(v)
	if err != nil {
		vs.Err = err
		return
	}
	codec.Scalars(v, func(text string, _ bool) { vs.Text(mark, text) })
}

package guard

import "github.com/guardgen/guardgen/runtime/codec"

// Values collects the marked values of one call, as text.
type Values struct {
	list []value
	err  error
}

type value struct {
	mark int // in Spec.Marks
	text string
}

// Text adds a string, or a number's canonical text, under a mark.
func (vs *Values) Text(mark int, text string) { vs.list = append(vs.list, value{mark, text}) }

// Any adds each string and number inside an untyped value.
func (vs *Values) Any(mark int, v any) {
	v, err := codec.Normalize(v)
	if err != nil {
		vs.err = err
		return
	}
	codec.Scalars(v, func(text string, _ bool) { vs.Text(mark, text) })
}

func (vs *Values) reset() {
	clear(vs.list)
	vs.list, vs.err = vs.list[:0], nil
}

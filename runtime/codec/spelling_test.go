package codec

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"
)

// A tree is an array of objects whose values are trees.
type tree []map[string]tree

func readTree(r *Reader, v *tree) {
	ReadSlice(r, v, func(r *Reader, m *map[string]tree) { ReadMap(r, m, ParseStringKey, readTree) })
}

// randomTree returns a tree, and a spelling in which some of its parts are JSON text.
func randomTree(random *rand.Rand, depth int) (meant tree, sent any) {
	perhapsText := func(v any) any {
		text, _ := json.Marshal(v)
		return []any{v, string(text)}[random.IntN(2)]
	}
	meant, items := tree{}, []any{}
	for range random.IntN(depth + 1) {
		inner, spelled := randomTree(random, depth-1)
		meant = append(meant, map[string]tree{`a "key"`: inner})
		items = append(items, perhapsText(map[string]any{`a "key"`: spelled}))
	}
	return meant, perhapsText(items)
}

func TestJSONTextReadsAsItsValue(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 8))
	for range 500 {
		meant, sent := randomTree(random, 3)
		text, _ := json.Marshal(map[string]any{"a": sent, "z": []any{}})
		read := func(opts Options) (got map[string]tree, err error) {
			var r Reader
			r.Reset(text, opts)
			ReadMap(&r, &got, ParseStringKey, readTree)
			return got, r.Finish()
		}
		got, err := read(Options{})
		if err != nil || !reflect.DeepEqual(got, map[string]tree{"a": meant, "z": {}}) {
			t.Fatalf("%s gave %v and %v", text, got, err)
		}
		if _, err := read(Options{MaxDepth: 2}); (err != nil) != (len(meant) > 0) {
			t.Fatalf("%s gave %v under a limit of two levels", text, err)
		}
		if _, isText := sent.(string); isText {
			if _, err := read(Options{Result: true}); err == nil {
				t.Fatalf("%s was read as a result", text)
			}
		}
	}
}

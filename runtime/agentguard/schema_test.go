package agentguard

import (
	"encoding/json"
	"reflect"
	"testing"
)

func sameJSON(t *testing.T, got any, want string) {
	t.Helper()
	var a, b any
	if json.Unmarshal([]byte(JSON(got)), &a) != nil || json.Unmarshal([]byte(want), &b) != nil || !reflect.DeepEqual(a, b) {
		t.Errorf("got  %s\nwant %s", JSON(got), want)
	}
}

func closed(property string) string {
	return `{"type":"object","additionalProperties":false,"required":["a"],"properties":{"a":` + property + `}}`
}

func TestStrict(t *testing.T) {
	for _, c := range [][2]string{
		{`{"type":"string","maxLength":9,"format":"uri","description":"A link."}`, `{"type":"string","description":"A link. (format: \"uri\", maxLength: 9)"}`},
		{`{"oneOf":[{"type":"string"},{"type":"integer"}]}`, `{"anyOf":[{"type":"string"},{"type":"integer"}]}`},
		{`{"$ref":"#","description":"Again."}`, `{"anyOf":[{"$ref":"#"}],"description":"Again."}`},
		{
			`{"type":"array","items":{"type":"object","additionalProperties":false,"properties":{"not":{"type":"string"}}}}`,
			`{"type":"array","items":{"type":"object","additionalProperties":false,"required":["not"],"properties":{"not":{"anyOf":[{"type":"string"},{"type":"null"}]}}}}`,
		},
		// These have no strict form.
		{`{"type":"object"}`},
		{`{"type":"object","additionalProperties":{"type":"string"}}`},
		{`{"type":"array","items":{}}`},
		{`{"type":"string","not":{"const":"x"}}`},
		{`{}`},
		{`true`},
	} {
		got, strict, err := Strict([]byte(closed(c[0])))
		if err != nil || strict != (c[1] != "") {
			t.Errorf("%s: strict is %v, with %v", c[0], strict, err)
		}
		if !strict {
			c[1] = c[0]
		}
		sameJSON(t, got, closed(c[1]))
	}
}

func TestInlineEndsAtRecursion(t *testing.T) {
	got, err := Inline([]byte(`{"required":["tree"],"properties":{"tree":{"$ref":"#/$defs/a~1b","description":"Mine."}},
		"$defs":{"a/b":{"type":"array","description":"Shared.","items":{"$ref":"#/$defs/a~1b"}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	sameJSON(t, []any{got.Required, got.Properties}, `[["tree"],{"tree":{"type":"array","description":"Mine.","items":{}}}]`)
}

package toolspec

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

func closed(property string) string {
	return `{"type":"object","additionalProperties":false,"required":["a"],"properties":{"a":` + property + `}}`
}

func fit(t *testing.T, p *Provider, schema string) Spec {
	t.Helper()
	spec, err := p.Fit([]byte(schema))
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func wantJSON(t *testing.T, got any, want string) {
	t.Helper()
	var decoded any
	if err := json.Unmarshal([]byte(want), &decoded); err != nil || jsonText(got) != jsonText(decoded) {
		t.Errorf("got  %s\nwant %s (%v)", jsonText(got), want, err)
	}
}

func TestARootBecomesOneObject(t *testing.T) {
	const id = `"id":{"type":"string"}`
	for _, c := range []struct{ schema, want, remark string }{
		{
			`{"anyOf":[{"properties":{` + id + `},"required":["id"]},{"properties":{"name":{"type":"string"}},"required":["name"]},{"type":"null"}]}`,
			`{"type":"object","properties":{` + id + `,"name":{"type":"string"}}}`, "at least one of these forms: {id} or {name}.",
		},
		{
			`{"oneOf":[{"$ref":"#/$defs/a"},{"properties":{"kind":{"const":"b"},"id":{"$ref":"#/$defs/a/properties/id"}},"required":["kind"]}],
			  "$defs":{"a":{"properties":{"kind":{"const":"a"},` + id + `},"required":["kind","id"]}}}`,
			`{"type":"object","required":["kind"],"properties":{` + id + `,"kind":{"type":"string","enum":["a","b"]}}}`,
			`exactly one of these forms: {id, kind: "a"} or {id (optional), kind: "b"}.`,
		},
		{
			`{"properties":{"id":{}},"allOf":[{"properties":{` + id + `}},{"required":["id"]}],"not":{"required":["x"]}}`,
			`{"type":"object","required":["id"],"properties":{` + id + `}}`, `{"not":{"required":["x"]}}`,
		},
		{
			`{"oneOf":[{"properties":{"kind":{"enum":["a"]}},"required":["kind"]},{"properties":{"kind":{"enum":["b"]}},"required":["kind"]}]}`,
			`{"type":"object","required":["kind"],"properties":{"kind":{"type":"string","enum":["a","b"]}}}`, `{kind: "a"} or {kind: "b"}.`,
		},
		{`{"$ref":"#"}`, `{"type":"object","properties":{}}`, ""},
		{``, `{"type":"object","properties":{}}`, ""},
	} {
		for _, p := range []*Provider{OpenAI, Anthropic, Bedrock, Gemini, Genkit, Ollama, Any} {
			spec := fit(t, p, c.schema)
			wantJSON(t, spec.Schema, c.want)
			if !strings.Contains(spec.Remark, c.remark) || spec.Strict {
				t.Errorf("%s, %s: strict is %v, and the remark is %s", p.Name, c.schema, spec.Strict, spec.Remark)
			}
		}
	}
}

func TestProperties(t *testing.T) {
	for _, c := range []struct {
		p              *Provider
		property, want string
	}{
		{OpenAI, `{"type":"string","pattern":"^(?!x)"}`, `{"type":"string","description":"(pattern: \"^(?!x)\")"}`},
		{OpenAI, `{"type":"array"}`, `{"type":"array","items":{}}`},
		{Anthropic, `{"type":"string","pattern":"^(?!x)"}`, `{"type":"string","pattern":"^(?!x)"}`},
		{Gemini, `{"oneOf":[{"const":"x"},{"$ref":"#"}],"minLength":1}`, `{"anyOf":[{"enum":["x"]},{"type":"object"}],"description":"(minLength: 1)"}`},
		{Gemini, `{"allOf":[{"type":"integer"},{"minimum":1}]}`, `{"type":"integer","minimum":1}`},
		{OpenAI, `{"type":"object","patternProperties":{"^(?!x)":{}}}`, `{"type":"object","description":"(patternProperties: {\"^(?!x)\":{}})"}`},
		{Gemini, `{"type":"boolean","const":true}`, `{"type":"boolean","description":"(enum: [true])"}`},
		{Gemini, `{"type":"string","enum":["","a"]}`, `{"type":"string","description":"(enum: [\"\",\"a\"])"}`},
		{Gemini, `{"type":"integer","enum":[0,1]}`, `{"type":"integer","enum":[0,1]}`},
		{Genkit, `{"type":["string","null"],"enum":["a",null]}`, `{"type":"string","enum":["a"],"description":"(may be null)"}`},
		{Genkit, `{"type":"string","enum":["","a"]}`, `{"type":"string","description":"(enum: [\"\",\"a\"])"}`},
		{Ollama, `{"type":"integer","minimum":1,"description":"N."}`, `{"type":"integer","description":"N. (minimum: 1)"}`},
		{Genkit, `{"type":["integer","null"],"enum":[1,null]}`, `{"type":"integer","description":"(enum: [1]) (may be null)"}`},
		{Genkit, `{"anyOf":[{"type":"null"},{"type":"string","format":"uri"}]}`, `{"type":"string","description":"(format: \"uri\") (may be null)"}`},
		{Genkit, `{"type":["string","integer"]}`, `{"anyOf":[{"type":"string"},{"type":"integer"}]}`},
	} {
		wantJSON(t, propertiesOf(fit(t, c.p, closed(c.property)).Schema)["a"], c.want)
	}
}

func TestStrictModeEndsAtItsSizes(t *testing.T) {
	numbered := func(n int, format string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ",")
	}
	enum := func(values string) string { return closed(`{"type":"string","enum":[` + values + `]}`) }
	for most, schema := range map[int]func(n int) string{
		1000: func(n int) string { return enum(numbered(n, `"%d"`)) },
		250:  func(n int) string { return enum(numbered(n, `"%070d"`)) },
		119:  func(n int) string { return enum(numbered(n, `"%01000d"`)) },
		5000: func(n int) string {
			return `{"additionalProperties":false,"properties":{` + numbered(n, `"%d":{"type":"string"}`) + `}}`
		},
		10: func(n int) string {
			nested := `{"type":"string"}`
			for range n {
				nested = closed(nested)
			}
			return nested
		},
	} {
		if !fit(t, OpenAI, schema(most)).Strict || fit(t, OpenAI, schema(most+1)).Strict {
			t.Errorf("strict mode does not end at %d", most)
		}
	}
}

func TestInliningIsBounded(t *testing.T) {
	var defs []string
	for i := range 60 {
		defs = append(defs, fmt.Sprintf(`"d%d":{"type":"object","properties":{"l":{"$ref":"#/$defs/d%[2]d"},"r":{"$ref":"#/$defs/d%[2]d"}}}`, i, i+1))
	}
	text := jsonText(fit(t, Gemini, `{"$ref":"#/$defs/d0","$defs":{`+strings.Join(defs, ",")+`}}`).Schema)
	if len(text) > 1<<20 || strings.Contains(text, "$") {
		t.Errorf("the schema has %d bytes, or a reference", len(text))
	}
}

func TestNames(t *testing.T) {
	long := strings.Repeat("x", 70)
	tools := []string{"files.read", "a.b", "a/b", "a_b", long + "1", long + "2", "9lives", "größe"}
	for _, p := range []*Provider{OpenAI, Gemini} {
		sent := p.Names(tools)
		distinct := slices.Compact(slices.Sorted(maps.Values(sent)))
		if len(distinct) != len(tools) || sent["a_b"] != "a_b" || slices.ContainsFunc(distinct, func(name string) bool { return len(name) > 64 || strings.ContainsAny(name, "/ö") }) {
			t.Errorf("%s is sent %v", p.Name, sent)
		}
	}
	got := []string{OpenAI.Names(tools)["files.read"], Gemini.Names(tools)["files.read"], Gemini.Names(tools)["9lives"], Ollama.Names(tools)["a/b"]}
	if want := []string{"files_read", "files.read", "_9lives", "a/b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for p, longest := range map[*Provider]int{OpenAI: 64, Anthropic: 128, Bedrock: 64, Genkit: 64} {
		if name := strings.Repeat("x", longest); !p.TakesName(name) || p.TakesName(name+"x") {
			t.Errorf("the names of %s do not end at %d characters", p.Name, longest)
		}
	}
}

func TestAKeptNullIsNotStrict(t *testing.T) {
	for comment, want := range map[string]bool{"a note": true, KeepsNull: false} {
		spec := fit(t, OpenAI, `{"type":"object","additionalProperties":false,"properties":{"due":{"type":["string","null"],"$comment":"`+comment+`"}}}`)
		if spec.Strict != want {
			t.Errorf("%s: strict is %t", comment, spec.Strict)
		}
	}
}

func TestStrictModeTakesNoLineBreakOrQuoteInAConstant(t *testing.T) {
	for keyword, want := range map[string]bool{`"enum":["a b"]`: true, `"enum":["a","\n"]`: false, `"const":"5\""`: false} {
		if got := fit(t, OpenAI, closed(`{"type":"string",`+keyword+`}`)).Strict; got != want {
			t.Errorf("%s: strict is %t", keyword, got)
		}
	}
}

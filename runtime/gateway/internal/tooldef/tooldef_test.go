package tooldef

import (
	"encoding/json"
	"testing"
)

func read(t *testing.T, keys string) (d Definition) {
	t.Helper()
	if err := json.Unmarshal([]byte(`{"name":"t",`+keys+`}`), &d); err != nil {
		t.Fatalf("%s: %v", keys, err)
	}
	return d
}

// property returns the keys of a tool whose one argument has a schema.
func property(schema string) string { return `"inputSchema":{"properties":{"p":` + schema + `}}` }

// referring is property with more keys at the schema's root.
func referring(schema, keys string) string {
	return `"inputSchema":{"properties":{"p":` + schema + `},` + keys + `}`
}

func TestOnlyMeaningCounts(t *testing.T) {
	const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#"`
	same := [][2]string{
		{property(`{"required":["a","b"]}`), property(`{"required":["b","a","a"]}`)},
		{property(`{"required":[],"properties":{}}`), property(`{"required":null,"properties":[]}`)},
		{property(`{"type":["string","null"],"enum":[1,"a"]}`), property(`{"enum":["a",1.0],"type":["null","string"]}`)},
		{property(`{"anyOf":[{"type":"null"},{"required":["a","b"]}]}`), property(`{"anyOf":[{"required":["b","a"]},{"type":["null"]}]}`)},
		{property(`{"const":1}`), property(`{"enum":[1],"$comment":"One."}`)},
		{property(`true`), property(`{"additionalProperties":true,"items":{},"minLength":0,"uniqueItems":false}`)},
		{property(`{"additionalProperties":false}`), property(`{"additionalProperties":{"not":{}}}`)},
		{property(`{` + draft7 + `}`), property(`{}`)},
		{property(`{"type":["string","null"],"title":"P"}`), property(`{"anyOf":[{"type":"null"},{"type":"string"}],"title":"P"}`)},
		{property(`{"minimum":0}`), property(`{"minimum":-0.0,"exclusiveMinimum":false,"pattern":"","minContains":1,"dependencies":{},"prefixItems":[]}`)},
		{referring(`{"$ref":"#/$defs/a"}`, `"$defs":{"a":{"minimum":1}}`), property(`{"minimum":1}`)},
		{referring(`{"$ref":"#/$defs/a","title":"P"}`, `"$defs":{"a":{"minimum":1}}`), referring(`{"$ref":"#/definitions/b","title":"P"}`, draft7+`,"definitions":{"b":{"minimum":1}}`)},
		{referring(`{"items":{"$ref":"#"}}`, draft7), property(`{"items":{"$ref":"#"}}`)},
		{`"annotations":{"readOnlyHint":false,"idempotentHint":false},"description":""`, `"_meta":{"a":1},"icons":[],"outputSchema":null`},
	}
	different := [][2]string{
		{property(`{"required":["a"]}`), property(`{"required":["a","b"]}`)},
		{property(`{"description":"A."}`), property(`{"description":"B."}`)},
		{property(`{"default":["a","b"]}`), property(`{"default":["b","a"]}`)},
		{property(`{"default":null}`), property(`{}`)},
		{property(`{"const":{"required":["a","b"]}}`), property(`{"const":{"required":["b","a"]}}`)},
		{property(`{"properties":{"$comment":{},"required":{}}}`), property(`{"properties":{"required":{}}}`)},
		{property(`{"prefixItems":[{"type":"null"},{}]}`), property(`{"prefixItems":[{},{"type":"null"}]}`)},
		{property(`{"oneOf":[{},{}]}`), property(`{"oneOf":[{}]}`)},
		{property(`{"additionalProperties":false}`), property(`{}`)},
		{property(`{"additionalProperties":true,"unevaluatedProperties":false}`), property(`{"unevaluatedProperties":false}`)},
		{property(`{"$ref":"#/anyOf/0","anyOf":[{"type":"null"},{}]}`), property(`{"$ref":"#/anyOf/0","anyOf":[{},{"type":"null"}]}`)},
		{property(`{` + draft7 + `,"prefixItems":[false]}`), property(`{"prefixItems":[false]}`)},
		{property(`{"type":["string","null"]}`), property(`{"anyOf":[{"type":"null"},{"type":"string","minLength":1}]}`)},
		{property(`{"type":"string","anyOf":[{"type":"null"}]}`), property(`{"type":"null"}`)},
		{referring(`{"$ref":"#/$defs/a"}`, `"$defs":{"a":{"minimum":1}}`), referring(`{"$ref":"#/$defs/a"}`, `"$defs":{"a":{"minimum":2}}`)},
		{referring(`{"$ref":"#/$defs/a","title":"P"}`, `"$defs":{"a":{"minimum":1}}`), referring(`{"$ref":"#/$defs/a","title":"P"}`, `"$defs":{"a":{"minimum":2}}`)},
		{referring(`{"$ref":"#/$defs/a","maximum":1}`, `"$defs":{"a":{}}`), referring(`{"$ref":"#/$defs/a","maximum":1}`, draft7+`,"$defs":{"a":{}}`)},
		{referring(`{"$ref":"#/$defs/a"}`, `"$defs":{"a":{"not":{"$ref":"#/$defs/a"}}}`), referring(`{"$ref":"#/$defs/a"}`, `"$defs":{"a":{"items":{"$ref":"#/$defs/a"}}}`)},
		{referring(`{"$ref":"#x"}`, `"$defs":{"a":{"$anchor":"x","minimum":1}}`), referring(`{"$ref":"#x"}`, `"$defs":{"a":{"$anchor":"x"}}`)},
		{`"annotations":{"destructiveHint":false}`, `"annotations":{}`},
		{`"title":"A"`, `"title":"B"`},
		{`"icons":[{"src":"a"}]`, `"icons":[{"src":"b"}]`},
	}
	for want, pairs := range map[bool][][2]string{true: same, false: different} {
		for _, pair := range pairs {
			if got := read(t, pair[0]).Digest() == read(t, pair[1]).Digest(); got != want {
				t.Errorf("%s and %s: the same is %t", pair[0], pair[1], got)
			}
		}
	}
}

func TestInputSchemasAreMended(t *testing.T) {
	for given, want := range map[string]string{
		`true`: `{"type":"object"}`,
		`null`: `{"type":"object"}`,
		`{"type":["object","null"],"required":null,"properties":[]}`:       `{"properties":{},"type":"object"}`,
		`{"properties":{"a":true,"b":false,"c":[]},"required":["a",null]}`: `{"properties":{"a":{},"b":{"not":{}},"c":{}},"required":["a"],"type":"object"}`,
		`{"properties":{"a":{"required":true,"default":null}}}`:            `{"properties":{"a":{"default":null}},"type":"object"}`,
		`false`:            `null`,
		`{"type":"array"}`: `null`,
	} {
		d := read(t, `"inputSchema":`+given)
		served, _ := d.Served()
		if got := string(encode(served["inputSchema"])); got != want || (d.Unservable() != "") != (want == "null") {
			t.Errorf("%s is served as %s, and unservable as %q", given, got, d.Unservable())
		}
	}
}

func TestAnOutputSchemaIsKeptOnlyIfItCompiles(t *testing.T) {
	for schema, want := range map[string]bool{
		`{"type":"string","pattern":"^(?!\\.)[\\w\\-.]+@[a-z]{2,}\\u00e9?$"}`: true,
		`{"$ref":"#/properties/p/$defs/a~1b","$defs":{"a/b":{}}}`:             true,
		`{"type":["integer","null"],"required":null}`:                         true,
		`{"$ref":"#/$defs/missing"}`:                                          false,
		`{"$ref":"https://example.com/a.json"}`:                               false,
		`{"type":"int"}`:                                                      false,
		`{"exclusiveMinimum":true}`:                                           false,
		`{"pattern":"(?i)a"}`:                                                 false,
		`{"pattern":"a\\-b"}`:                                                 false,
		`{"pattern":"(a"}`:                                                    false,
	} {
		served, _ := read(t, `"outputSchema":{"type":"object","properties":{"p":`+schema+`}}`).Served()
		if got := served["outputSchema"] != nil; got != want {
			t.Errorf("%s: kept is %t", schema, got)
		}
	}
}

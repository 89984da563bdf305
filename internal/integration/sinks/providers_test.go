package sinks

import (
	"maps"
	"testing"
)

func TestSDKsWithNoDispatcher(t *testing.T) {
	m := load(t, "../providers", "providers/loops.txtar")
	m.expect(m.report("check"))
	got := map[string]string{}
	for _, tool := range m.scanned() {
		got[tool.Name] = tool.types()["path"]
	}
	want := map[string]string{"pay": "", "gemini_remove": "string", "gemini_step": "", "chat_remove": "string", "converse_remove": "string", "local_remove": "string"}
	if !maps.Equal(got, want) {
		t.Errorf("scan gives the argument path the types %v, want %v", got, want)
	}
}

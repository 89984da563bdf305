package genkit

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"
	"github.com/firebase/genkit/go/plugins/googlegenai"

	"github.com/guardgen/guardgen/internal/conformance"
	"github.com/guardgen/guardgen/runtime/guard"
)

// awkward holds schemas of one argument that Genkit's Gemini plugin cannot convert as they are.
var awkward = []string{
	`{"type":["string","null"]}`,
	`{"anyOf":[{"type":"null"},{"type":"integer"}],"description":"Nullable."}`,
	`{"oneOf":[{"type":"string"},{"type":"array","items":{"type":"string"}}],"description":"A union."}`,
	`{"anyOf":[{"type":"object","properties":{"x":{"const":1}}},{"type":"object","properties":{"x":{"type":"string"},"y":true}}]}`,
	`{"allOf":[{"type":"object","properties":{"x":{"type":"string"}}},{"required":["x","y"]}]}`,
	`{"type":"array","items":{"$ref":"#"}}`,
	`{"type":"array","items":[{"type":"string"}]}`,
	`{"type":"array"}`,
	`{"description":"Anything."}`,
	`{}`,
	`true`,
}

type awkwardTools struct{ conformance.Toolbox }

func (awkwardTools) List(context.Context) (infos []guard.ToolInfo, _ error) {
	for i, schema := range awkward {
		infos = append(infos, guard.ToolInfo{Name: fmt.Sprint("look", i), InputSchema: []byte(`{"type":"object","properties":{"a":` + schema + `}}`)})
	}
	return infos, nil
}

type geminiSchema struct {
	Type       string
	Items      *geminiSchema
	Properties map[string]*geminiSchema
	Required   []string
}

func (s *geminiSchema) valid() bool {
	if s == nil || s.Type == "" || s.Type == "ARRAY" && !s.Items.valid() {
		return false
	}
	for _, property := range s.Properties {
		if !property.valid() {
			return false
		}
	}
	for _, name := range s.Required {
		if s.Properties[name] == nil {
			return false
		}
	}
	return true
}

func TestTheGeminiPluginTakesEverySchema(t *testing.T) {
	bodies := make(chan []byte, 1)
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short body fails to decode below
		bodies <- body
		fmt.Fprint(w, `{"candidates":[{"finishReason":"STOP","content":{"role":"model","parts":[{"text":"Done."}]}}]}`)
	}))
	defer mock.Close()
	t.Setenv("GOOGLE_GEMINI_BASE_URL", mock.URL)

	ctx := t.Context()
	g := genkit.Init(ctx, genkit.WithPlugins(&googlegenai.GoogleAI{APIKey: "mock"}))
	tools, err := New(nil, guard.WithWorkbench(awkwardTools{}))
	if err != nil {
		t.Fatal(err)
	}
	own, err := GenkitTools(ctx, tools, g)
	if err != nil {
		t.Fatal(err)
	}
	_, err = genkit.Generate(ctx, g, ai.WithModelName("googleai/gemini-2.5-flash"), ai.WithPrompt("Go."), ai.WithTools(own...))
	if err != nil {
		t.Fatal(err)
	}
	var request struct {
		Tools []struct {
			FunctionDeclarations []struct {
				Name       string
				Parameters *geminiSchema
			}
		}
	}
	body := <-bodies
	if err := json.Unmarshal(body, &request); err != nil || len(request.Tools[0].FunctionDeclarations) != len(own) {
		t.Fatalf("%v: %s", err, body)
	}
	for _, function := range request.Tools[0].FunctionDeclarations {
		if !function.Parameters.valid() {
			t.Errorf("Gemini would refuse %s in %s", function.Name, body)
		}
	}
}

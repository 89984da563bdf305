package agents

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/guardgen/guardgen/internal/conformance"
	"github.com/guardgen/guardgen/runtime/guard"
)

type einoModel struct{ *conformance.Model }

func (m einoModel) Generate(_ context.Context, input []*schema.Message, opts ...model.Option) (*schema.Message, error) {
	var shown, results []string
	for _, info := range model.GetCommonOptions(nil, opts...).Tools {
		shown = append(shown, info.Name)
	}
	for _, message := range input {
		if message.Role == schema.Tool {
			results = append(results, einoText(message))
		}
	}
	return einoCalls(m.Next(shown, results)...), nil
}

func (m einoModel) Stream(ctx context.Context, input []*schema.Message, opts ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	reply, err := m.Generate(ctx, input, opts...)
	return schema.StreamReaderFromArray([]*schema.Message{reply}), err
}

func einoText(message *schema.Message) string {
	text := message.Content
	for _, part := range message.UserInputMultiContent {
		text += part.Text
	}
	return text
}

func einoCalls(calls ...conformance.Call) *schema.Message {
	reply := schema.AssistantMessage(conformance.Answer, nil)
	for _, call := range calls {
		reply.ToolCalls = append(reply.ToolCalls, schema.ToolCall{ID: call.ID, Function: schema.FunctionCall{Name: call.Name, Arguments: call.Args}})
	}
	return reply
}

type einoBase conformance.Tool

func (t einoBase) Info(context.Context) (*schema.ToolInfo, error) {
	return &schema.ToolInfo{Name: t.Name}, nil
}

type (
	einoInvokable    struct{ einoBase }
	einoStreamable   struct{ einoBase }
	einoRich         struct{ einoBase }
	einoRichStreamed struct{ einoBase }
)

func (t einoInvokable) InvokableRun(ctx context.Context, args string, _ ...tool.Option) (string, error) {
	return t.Run(ctx, args)
}

func (t einoStreamable) StreamableRun(ctx context.Context, args string, _ ...tool.Option) (*schema.StreamReader[string], error) {
	text, err := t.Run(ctx, args)
	return schema.StreamReaderFromArray(strings.Split(text, "")), err
}

func (t einoRich) InvokableRun(ctx context.Context, args *schema.ToolArgument, _ ...tool.Option) (*schema.ToolResult, error) {
	text, err := t.Run(ctx, args.Text)
	return &schema.ToolResult{Parts: []schema.ToolOutputPart{{Type: schema.ToolPartTypeText, Text: text}}}, err
}

func (t einoRichStreamed) StreamableRun(ctx context.Context, args *schema.ToolArgument, _ ...tool.Option) (*schema.StreamReader[*schema.ToolResult], error) {
	result, err := einoRich(t).InvokableRun(ctx, args)
	return schema.StreamReaderFromArray([]*schema.ToolResult{result}), err
}

// einoAdder adds tools as a run starts.
type einoAdder struct {
	*adk.BaseChatModelAgentMiddleware
	tools []tool.BaseTool
}

func (a einoAdder) BeforeAgent(ctx context.Context, run *adk.ChatModelAgentContext) (context.Context, *adk.ChatModelAgentContext, error) {
	run.Tools = append(run.Tools, a.tools...)
	return ctx, run, nil
}

func einoConfig(name string, m *conformance.Model, list ...tool.BaseTool) *adk.ChatModelAgentConfig {
	config := &adk.ChatModelAgentConfig{Name: name, Description: "An agent.", Model: einoModel{m}}
	config.ToolsConfig.Tools = list
	return config
}

func einoRun(ctx context.Context, a adk.Agent, streaming bool) (err error) {
	events := adk.NewRunner(ctx, adk.RunnerConfig{Agent: a, EnableStreaming: streaming}).Query(ctx, "Go.")
	for event, ok := events.Next(); ok; event, ok = events.Next() {
		err = errors.Join(err, event.Err)
		if event.Output != nil && event.Output.MessageOutput != nil {
			_, _ = event.Output.MessageOutput.GetMessage() // drains a stream; its error is an event too
		}
	}
	return err
}

func TestEino(t *testing.T) {
	for shape, native := range map[string]func(conformance.Tool) tool.BaseTool{
		"invokable":           func(t conformance.Tool) tool.BaseTool { return einoInvokable{einoBase(t)} },
		"streamable":          func(t conformance.Tool) tool.BaseTool { return einoStreamable{einoBase(t)} },
		"enhanced invokable":  func(t conformance.Tool) tool.BaseTool { return einoRich{einoBase(t)} },
		"enhanced streamable": func(t conformance.Tool) tool.BaseTool { return einoRichStreamed{einoBase(t)} },
	} {
		t.Run(shape, func(t *testing.T) {
			conform(t, adapter{Run: func(ctx context.Context, a agent) error {
				config := einoConfig("main", a.Model, conformance.Convert(a.Existing, native)...)
				for _, tools := range a.Guards {
					if err := GuardEinoAgent(ctx, tools, config); err != nil {
						return err
					}
				}
				// Built with no run, as an agent is that serves many.
				config.ToolsConfig.Tools = append(config.ToolsConfig.Tools, must(EinoTools(t.Context(), a.Tools))...)
				config.Handlers = append(config.Handlers, einoAdder{tools: conformance.Convert(a.Late, native)})
				return einoRun(ctx, must(adk.NewChatModelAgent(ctx, config)), strings.HasSuffix(shape, "streamable"))
			}})
		})
	}
}

func einoAgent(ctx context.Context, tools *Tools, name string, m *conformance.Model, list ...tool.BaseTool) adk.Agent {
	config := einoConfig(name, m, append(list, must(EinoTools(ctx, tools))...)...)
	if err := GuardEinoAgent(ctx, tools, config); err != nil {
		panic(err)
	}
	return must(adk.NewChatModelAgent(ctx, config))
}

func wantRead(t *testing.T, m *conformance.Model, want ...string) {
	t.Helper()
	if _, _, got := m.Seen(); !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("the model read %q, want results that hold %q", got, want)
	}
}

func TestEinoHandoffsAndAgentToolsShareTheRun(t *testing.T) {
	tools, ctx, run, effects := begin(t)
	helper := conformance.Script("pay", `{"to":"bob","amount":60}`, "wipe", `{}`)
	teller := conformance.Script("pay", `{"to":"bob","amount":60}`)
	main := conformance.Script("delegate", `{"request":"Pay."}`,
		"transfer_to_agent", `{"agent_name":"vault"}`, "transfer_to_agent", `{"agent_name":"teller"}`)
	vault := conformance.Script()

	root := einoAgent(ctx, tools, "main", main, adk.NewAgentTool(ctx, einoAgent(ctx, tools, "delegate", helper)))
	team := must(adk.SetSubAgents(ctx, root, []adk.Agent{einoAgent(ctx, tools, "teller", teller), einoAgent(ctx, tools, "vault", vault)}))
	if err := einoRun(ctx, team, false); err != nil {
		t.Fatal(err)
	}
	wantRead(t, helper, "paid 60", "(role")
	wantRead(t, main, conformance.Answer, "Hand over only to the teller.")
	wantRead(t, teller, "(budget")
	if asked, _, _ := vault.Seen(); asked != 0 || len(effects()) != 1 || run.State().Calls != 3 {
		t.Errorf("the vault was asked %d times, the tools did %q, and the history is %v", asked, effects(), run.State().History)
	}
}

// einoPipe streams what the test sends.
type einoPipe struct {
	einoBase
	reader *schema.StreamReader[string]
}

func (t einoPipe) StreamableRun(context.Context, string, ...tool.Option) (*schema.StreamReader[string], error) {
	return t.reader, nil
}

func TestEinoChunksArriveWhileTheToolRuns(t *testing.T) {
	tools, ctx, run, _ := begin(t)
	reader, writer := schema.Pipe[string](1)
	config := &compose.ToolsNodeConfig{Tools: []tool.BaseTool{einoPipe{einoBase{Name: "lookup"}, reader}}}
	if err := GuardEinoNode(ctx, tools, config); err != nil {
		t.Fatal(err)
	}
	stream := must(must(compose.NewToolNode(ctx, config)).Stream(ctx, einoCalls(conformance.Call{Name: "lookup", Args: `{"topic":"go"}`})))
	defer stream.Close()
	for _, chunk := range []string{"one", "two"} {
		writer.Send(chunk, nil)
		if got, state := must(stream.Recv())[0].Content, run.State(); got != chunk || !state.Tainted || state.Phase != guard.Acting {
			t.Errorf("got %q in the state %+v", got, state)
		}
	}
	writer.Close()
	if _, err := stream.Recv(); !errors.Is(err, io.EOF) || run.State().History[0].Outcome != guard.Succeeded {
		t.Errorf("the stream ended with %v, and the history is %v", err, run.State().History)
	}
}

func TestEinoAliasesFallbacksAndToolsOfOneCall(t *testing.T) {
	tools, ctx, run, effects := begin(t)
	lookup := einoInvokable{einoBase(conformance.Echo("lookup"))}
	config := &compose.ToolsNodeConfig{
		Tools:       []tool.BaseTool{lookup},
		ToolAliases: map[string]compose.ToolAliasConfig{"lookup": {NameAliases: []string{"search"}}},
		UnknownToolsHandler: func(ctx context.Context, name, args string) (string, error) {
			return conformance.Echo(name).Run(ctx, args)
		},
	}
	if err := GuardEinoNode(ctx, tools, config); err != nil {
		t.Fatal(err)
	}
	node := must(compose.NewToolNode(ctx, config))
	for _, c := range []struct {
		name, topic, want string
		opts              []compose.ToolsNodeOption
	}{
		{"search", "go", "lookup {", nil},
		{"search", "salaries", "private", nil},
		{"lookup", "salaries", "private", []compose.ToolsNodeOption{compose.WithToolList(lookup)}},
		{"look_else", "salaries", "private", nil},
		{"look_else", "go", "look_else {", nil},
		{"undeclared", "go", "unknown_tool", nil},
	} {
		got := must(node.Invoke(ctx, einoCalls(conformance.Call{Name: c.name, Args: `{"topic":"` + c.topic + `"}`}), c.opts...))
		if !strings.Contains(got[0].Content, c.want) {
			t.Errorf("%s on %s: got %q, want %q", c.name, c.topic, got[0].Content, c.want)
		}
	}
	if len(effects()) != 2 || run.State().Calls != 2 {
		t.Errorf("the tools did %q in %d calls", effects(), run.State().Calls)
	}
	emptied := *config
	emptied.Tools = nil
	if err := GuardEinoNode(ctx, must(New(nil)), &emptied); !errors.Is(err, guard.ErrOtherRegistry) {
		t.Errorf("a second registry got %v", err)
	}
}

func TestEinoInterruptsPassThrough(t *testing.T) {
	tools, ctx, _, _ := begin(t)
	asks := einoBase{"lookup", func(ctx context.Context, _ string) (string, error) { return "", tool.Interrupt(ctx, "May I?") }}
	for _, native := range []tool.BaseTool{einoInvokable{asks}, einoStreamable{asks}} {
		events := adk.NewRunner(ctx, adk.RunnerConfig{Agent: einoAgent(ctx, tools, "main", conformance.Script("lookup", `{"topic":"go"}`), native)}).Query(ctx, "Go.")
		interrupted := false
		for event, ok := events.Next(); ok; event, ok = events.Next() {
			interrupted = event.Action != nil && event.Action.Interrupted != nil
		}
		if !interrupted {
			t.Errorf("a %T could not interrupt the agent", native)
		}
	}
}

func TestEinoNodeThatIsNotGuardedRunsNothing(t *testing.T) {
	_, ctx, _, effects := begin(t)
	config := &compose.ToolsNodeConfig{Tools: []tool.BaseTool{einoInvokable{einoBase(conformance.Echo("lookup"))}}}
	failure := GuardEinoNode(ctx, nil, config)
	_, err := must(compose.NewToolNode(ctx, config)).Invoke(ctx, einoCalls(conformance.Call{Name: "lookup", Args: `{"topic":"go"}`}))
	if failure == nil || !errors.Is(err, failure) || len(effects()) > 0 {
		t.Errorf("after the error %v, a call gave %v and did %q", failure, err, effects())
	}
}

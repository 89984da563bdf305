package agents

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
)

func TestOTel(t *testing.T) {
	for _, arguments := range []bool{false, true} {
		recorder, reader := tracetest.NewSpanRecorder(), metric.NewManualReader()
		tracers := trace.NewTracerProvider(trace.WithSpanProcessor(recorder))
		config := OTelConfig{Tracers: tracers, Meters: metric.NewMeterProvider(metric.WithReader(reader)), Arguments: arguments}
		conversation := ""
		if arguments {
			conversation = "chat-42"
			config.Conversation = func(context.Context) string { return conversation }
		}
		tools, ctx, run, _ := begin(t, WithOTel(config))
		ctx, parent := tracers.Tracer("test").Start(ctx, "agent")

		for i, c := range []struct{ tool, to, span, verdict, rule, failure string }{
			{"pay", "bob", "execute_tool pay", "allow", "", ""},
			{"pay", "bob", "execute_tool pay", "allow", "", ""},
			{"pay", "mallory", "execute_tool pay", "deny", "blocked", "rule"},
			{"invented", "bob", "execute_tool", "deny", "", "unknown_tool"},
		} {
			_, err := tools.Call(ctx, c.tool, fmt.Appendf(nil, `{"to":%q,"amount":1}`, c.to))
			if len(recorder.Ended()) != i+1 || (err != nil) != (c.failure != "") {
				t.Fatalf("%v: got %v and %d spans", c, err, len(recorder.Ended()))
			}
			span, got := recorder.Ended()[i], map[attribute.Key]string{}
			for _, attr := range span.Attributes() {
				got[attr.Key] = attr.Value.Emit()
			}
			for key, want := range map[attribute.Key]string{
				"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": c.tool, "gen_ai.conversation.id": conversation, "guardgen.run.id": run.State().ID,
				"guardgen.verdict": c.verdict, "guardgen.rule": c.rule, "error.type": c.failure,
			} {
				if got[key] != want {
					t.Errorf("%v: %s is %q, want %q", c, key, got[key], want)
				}
			}
			if span.Name() != c.span || !span.Parent().Equal(parent.SpanContext()) || (span.Status().Code == codes.Error) != (err != nil) {
				t.Errorf("%v: the span is %s, under %v, with %v", c, span.Name(), span.Parent(), span.Status())
			}
			if shown := strings.Contains(fmt.Sprint(got, span.Status(), span.Events()), c.to); shown != (arguments && c.tool == "pay") {
				t.Errorf("%v: with Arguments %v the span holds %v", c, arguments, got)
			}
		}

		var metrics metricdata.ResourceMetrics
		if err := reader.Collect(ctx, &metrics); err != nil {
			t.Fatal(err)
		}
		counts := map[string]int64{}
		for _, point := range metrics.ScopeMetrics[0].Metrics[0].Data.(metricdata.Sum[int64]).DataPoints {
			counts[point.Attributes.Encoded(attribute.DefaultEncoder())] = point.Value
		}
		if want := (map[string]int64{
			"gen_ai.tool.name=pay,guardgen.verdict=allow":                                         2,
			"gen_ai.tool.name=pay,guardgen.code=rule,guardgen.rule=blocked,guardgen.verdict=deny": 1,
			"guardgen.code=unknown_tool,guardgen.verdict=deny":                                    1,
		}); !maps.Equal(counts, want) {
			t.Errorf("the counters are %v", counts)
		}
	}
}

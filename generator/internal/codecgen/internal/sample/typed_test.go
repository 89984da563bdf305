package sample

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/codec"
)

func TestTypedValues(t *testing.T) {
	loop := &Tree{}
	loop.Kids = []*Tree{loop, loop}
	knot := map[string]any{}
	knot["knot"] = knot
	for want, err := range map[string]error{
		"price must be a finite number":               order.validate(&OrderArgs{Price: new(math.NaN())}),
		"ratio must be a finite number":               everything.validate(&Everything{Ratio: float32(math.Inf(1))}),
		"free[0] must be a finite number":             order.validate(&OrderArgs{Free: []any{math.Inf(-1)}}),
		"free is a chan int that cannot be written":   order.validate(&OrderArgs{Free: make(chan int)}),
		"by must be valid UTF-8 text":                 everything.validate(&Everything{Audit: &Audit{"\xff"}}),
		`colour must be one of "red", "blue"`:         everything.validate(&Everything{Colour: "green"}),
		"by_hue has a key that must be one of":        everything.validate(&Everything{ByHue: map[Colour]*Base{"green": nil}}),
		"when must be a time in the years 0 to 9999":  everything.validate(&Everything{When: time.Unix(1<<40, 0)}),
		`raw repeats the key "a"`:                     everything.validate(&Everything{Raw: json.RawMessage(`{"a":1,"a":2}`)}),
		"ref must match one of the allowed forms":     order.validate(&OrderArgs{Ref: "12"}),
		`has the undeclared key "path"; use the decl`: remote.validate(&RemoteArgs{Extra: map[string]any{"path": "/etc"}}),
		`has the undeclared key "PATH"; use the decl`: remote.validate(&RemoteArgs{Extra: map[string]any{"PATH": "/etc"}}),
		"tree.kids[0].kids[0]":                        everything.validate(&Everything{Tree: loop}),
		"or contains itself":                          order.validate(&OrderArgs{Free: knot}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if err := order.validate(&OrderArgs{Ref: uint8(12), Free: Base{ID: 1}}); err != nil {
		t.Error(err)
	}
	if got := everything.write(Everything{Tree: loop}, false); !strings.Contains(got, "contains itself") {
		t.Errorf("a value that contains itself is written as %.100s", got)
	}
}

func TestDefaultsLeaveTheCallersValuesAlone(t *testing.T) {
	given := OrderArgs{Lines: []Line{{Sku: "ab"}}, First: &Line{Sku: "cd"}, ByName: map[string]Line{"x": {Sku: "ef"}}}
	before, filled := order.write(given, false), given
	if err := order.validate(&filled); err != nil {
		t.Fatal(err)
	}
	if after := order.write(given, false); after != before {
		t.Errorf("the caller's %s became %s", before, after)
	}
	if got := order.write(filled, false); strings.Count(got, `"count":1`) != 3 || *filled.Speed != OrderSpeedSlow {
		t.Errorf("filled in as %s", got)
	}
	var args *Search
	if err := search.validate(&args); err != nil || args == nil || args.Limit != 10 {
		t.Errorf("a nil argument becomes %+v, %v", args, err)
	}
	args = &Search{}
	if copied := args; search.validate(&copied) != nil || copied.Limit != 10 || args.Limit != 0 {
		t.Errorf("a pointer argument is filled in as %+v, and the caller's is %+v", copied, args)
	}
}

func TestUnionsTakeSpellingsAndDefaults(t *testing.T) {
	for input, want := range map[string]float64{`"tries":"5",`: 5, `"tries":null,`: 3, ``: 3} {
		v, err := order.read(`{"via":{`+input+`"kind":"mail","to":"a"}}`, codec.Options{})
		if got := codec.Members(v.Via)["tries"]; err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", input, got, err, want)
		}
	}
}

func visited[T any](t *testing.T, c codecs[T], visit func(func(string, any), *T), input string, want ...string) {
	t.Helper()
	v, err := c.read(input, codec.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	visit(func(place string, value any) { got = append(got, fmt.Sprint(place, "=", value)) }, &v)
	if !slices.Equal(got, want) {
		t.Errorf("%s\n got %q\nwant %q", input, got, want)
	}
}

func TestVisitors(t *testing.T) {
	visited(t, order, visitOrder, `{}`)
	visited(t, order, visitOrder,
		`{"payees":["NO9386011117947"],"root":{"path":"a","folders":[{"path":"b"}]},"via":{"kind":"mail","to":"ann"}}`,
		"payees[] account=NO9386011117947", "root.path=a", "root.path=b", "via.to email=ann")
	visited(t, search, visitSearch,
		`{"tree":{"label":"a","kids":[null,{"label":"b"}]},"body":{"to":"bob","cc":"eve"},"hosts":{"z":"2","y":"1"}}`,
		"tree.label label=a", "tree.kids[].label label=b", "body.to email=bob", "hosts.*=1", "hosts.*=2")
	visited(t, remote, visitRemote, `{}`, "path=/tmp")
	visited(t, remote, visitRemote, `{"path":"/srv/a"}`, "path=/srv/a")
}

const paymentText = `{"recipient":"DE89370400440532013000","amount":250.75,"currency":"EUR","subject":"Rent for March, flat 4B, as agreed on the phone","tags":["rent","home","monthly"]}`

func TestAllocations(t *testing.T) {
	var r codec.Reader
	var v PaymentArgs
	data := []byte(paymentText)
	// The copy of the input, and room for the optional subject and the tags.
	if n := testing.AllocsPerRun(100, func() {
		r.Reset(data, codec.Options{})
		payment.decode(&r, &v)
	}); n != 2 || r.Finish() != nil {
		t.Errorf("decoding takes %v allocations, want 2", n)
	}
	full := OrderArgs{
		Price: new(19.99), Speed: new(OrderSpeedSlow), Pin: new("1234"), Due: new(time.Now()), Email: new("ann@example.com"),
		Codes: []int64{3, 4}, Root: &Folder{Path: "a", Folders: []Folder{{Path: "b"}}}, Free: []any{"x", 1.5},
	}
	if n := testing.AllocsPerRun(100, func() {
		if payment.validate(&v) != nil || order.validate(&full) != nil {
			t.Error("not valid")
		}
	}); n != 0 {
		t.Errorf("validating takes %v allocations, want 0", n)
	}
	clear(data)
	if v.Recipient != "DE89370400440532013000" {
		t.Error("the decoded value shares memory with the input")
	}
}

func BenchmarkDecode(b *testing.B) {
	tags, _ := json.Marshal(slices.Repeat([]string{strings.Repeat("some text ", 20) + "\n"}, 5000))
	for name, text := range map[string]string{"small": paymentText, "1MiB": strings.Replace(paymentText, `["rent","home","monthly"]`, string(tags), 1)} {
		var r codec.Reader
		var v PaymentArgs
		data := []byte(text)
		b.Run(name+"/generated", func(b *testing.B) {
			for b.Loop() {
				r.Reset(data, codec.Options{})
				payment.decode(&r, &v)
				if r.Finish() != nil {
					b.Fatal("not read")
				}
			}
		})
		b.Run(name+"/encoding-json", func(b *testing.B) {
			for b.Loop() {
				v = (PaymentArgs{})
				if json.Unmarshal(data, &v) != nil {
					b.Fatal("not read")
				}
			}
		})
	}
}

func BenchmarkValidate(b *testing.B) {
	v, err := payment.read(paymentText, codec.Options{})
	for b.Loop() {
		err = payment.validate(&v)
	}
	if err != nil {
		b.Fatal(err)
	}
}

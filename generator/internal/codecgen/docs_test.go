package codecgen_test

import (
	"strings"
	"testing"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

func TestSampleInDocs(t *testing.T) {
	t.Parallel()
	_, sample, _ := strings.Cut(string(read(t, "../../../docs/schemas.md")), "```yaml")
	sample, _, _ = strings.Cut(sample, "```")
	var diags diag.List
	doc, b := yamldoc.Parse("schemas.md", []byte(sample), &diags), schema.NewBuilder(&diags)
	b.Define(doc.Get("types"))
	args := b.Args("SendMoneyArgs", doc.Get("args"), false)
	if len(diags.All()) > 0 || args.Field("speed").Type.Elem.Constants[0].Name != "SendMoneySpeedSlow" {
		t.Fatalf("got %v and the names %v", &diags, b.Names())
	}
	trials := []trial{{Input: `{"amount":"20","recipient":"NO9386011117947"}`}}
	runTrials(t, []*model.Type{args}, trials)
	if want := `{"recipient":"NO9386011117947","amount":20,"speed":"slow"}`; trials[0].Output != want {
		t.Errorf("got %+v, want %s", trials[0], want)
	}
}

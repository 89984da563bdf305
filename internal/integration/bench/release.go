package main

import (
	"fmt"
	"os"
	"strings"
)

// release is the commit that the call path must not be slower than.
const release = "86c7fa2"

const releaseMain = `package main

import (
	"context"
	"fmt"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
	"scale/measure"
	"scale/pay"
	oldpay "scale/old/examples/bench/pay"
	oldguard "scale/old/runtime/guard"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func main() {
	const recipient = "DE88376168212596046304"
	subject, tags, roles := "Quarterly service fee, contract no. 000001", []string{"fees", "service", "quarterly"}, []string{"treasurer"}
	text := fmt.Appendf(nil, "{%q:%q,%q:99.95,%q:%q,%q:%q,%q:[%q,%q,%q]}",
		"recipient", recipient, "amount", "currency", "EUR", "subject", subject, "tags", tags[0], tags[1], tags[2])
	tools, old := must(pay.New(pay.Empty{})), must(oldpay.New(oldpay.Empty{}))
	ctx, _ := tools.Begin(context.Background(), guard.RunInfo{Roles: roles, Tainted: true})
	oldCtx, _ := old.Begin(context.Background(), oldguard.RunInfo{Roles: roles, Tainted: true})
	times := measure.Medians(2001, 300*time.Microsecond, map[string]measure.Contender{
		"typed": measure.Loop(func(int) {
			must(tools.SendMoney(ctx, pay.SendMoneyArgs{Recipient: recipient, Amount: 99.95, Currency: "EUR", Subject: &subject, Tags: tags}))
		}),
		"old typed": measure.Loop(func(int) {
			must(old.SendMoney(oldCtx, oldpay.SendMoneyArgs{Recipient: recipient, Amount: 99.95, Currency: "EUR", Subject: &subject, Tags: tags}))
		}),
		"json":     measure.Loop(func(int) { must(tools.Call(ctx, "send_money", text)) }),
		"old json": measure.Loop(func(int) { must(old.Call(oldCtx, "send_money", text)) }),
	})
	fmt.Println(times["typed"], times["old typed"], times["json"], times["old json"])
}
`

// againstRelease links the release's runtime and generated code, under other
// import paths, into one program with the present ones.
func againstRelease() []row {
	s := newScale()
	defer os.RemoveAll(s.dir)
	_, names := run(checkout, "git", "ls-tree", "-r", "--name-only", release, "runtime", "examples/bench/pay")
	for name := range strings.FieldsSeq(names) {
		if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && !strings.HasSuffix(name, "_mcp.go") {
			_, text := run(checkout, "git", "show", release+":"+name)
			s.write("old/"+name, strings.ReplaceAll(text, `"github.com/guardgen/guardgen/`, `"scale/old/`))
		}
	}
	for _, name := range []string{"measure/measure.go", "pay/pay.go", "pay/guardgen_codec.go", "pay/guardgen_policy.go", "pay/guardgen_tools.go", "pay/guardgen_types.go"} {
		s.write(name, string(must(os.ReadFile(name))))
	}
	s.write("main.go", releaseMain)
	typed := row{measure: "Typed call", against: "release " + release, must: 1}
	json := row{measure: "JSON to decision", against: "release " + release, must: 1}
	_, out := run(s.dir, "go", "run", ".")
	must(fmt.Sscan(out, &typed.ours, &typed.theirs, &json.ours, &json.theirs))
	return []row{typed, json}
}

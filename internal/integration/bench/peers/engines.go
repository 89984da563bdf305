package peers

import (
	"context"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"
	"github.com/cedar-policy/cedar-go"
	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/guardgen/guardgen/internal/integration/bench/byhand"
)

// newExpr reuses its machine and its environment, which is a map of scalars.
func newExpr() Engine {
	env, machine := map[string]any{}, new(vm.VM)
	fill := func(in *byhand.Input) map[string]any {
		env["Role"], env["Recipient"], env["Amount"], env["Spent"], env["Tainted"] = in.Role, in.Recipient, in.Amount, in.Spent, in.Tainted
		return env
	}
	program := must(expr.Compile(expression, expr.Env(fill(new(byhand.Input))), expr.Optimize(true)))
	return func(in *byhand.Input) byhand.Verdict {
		return byhand.Verdict(must(machine.Run(program, fill(in))).(int))
	}
}

// variables gives CEL its inputs with no map and no reflection.
type variables struct{ *byhand.Input }

func (*variables) Parent() interpreter.Activation { return nil }

func (v *variables) ResolveName(name string) (any, bool) {
	switch name {
	case "Amount":
		return types.Double(v.Amount), true
	case "Spent":
		return types.Double(v.Spent), true
	case "Recipient":
		return types.String(v.Recipient), true
	case "Role":
		return types.String(v.Role), true
	}
	return types.Bool(v.Tainted), name == "Tainted"
}

// newCEL optimises the program, and reuses its frame.
func newCEL() Engine {
	env := must(cel.NewEnv(
		cel.Variable("Amount", cel.DoubleType), cel.Variable("Spent", cel.DoubleType), cel.Variable("Tainted", cel.BoolType),
		cel.Variable("Recipient", cel.StringType), cel.Variable("Role", cel.StringType)))
	tree, problems := env.Compile(expression)
	program := must(env.Program(must(tree, problems.Err()), cel.EvalOptions(cel.OptOptimize)))
	vars := new(variables)
	frame := must(interpreter.NewExecutionFrame(vars))
	return func(in *byhand.Input) byhand.Verdict {
		vars.Input = in
		value, _, err := program.Eval(frame)
		return byhand.Verdict(must(value, err).(types.Int))
	}
}

// newCedar has one policy. Cedar has no third verdict, so Go decides the ask.
func newCedar() Engine {
	policies := must(cedar.NewPolicySetFromBytes("bench", []byte(withLists(`permit (principal, action, resource) when {
		[%s].contains(context.role) && ![%s].contains(context.to) && context.total <= 1000000 && (!context.tainted || [%s].contains(context.to))
	};`))))
	return func(in *byhand.Input) byhand.Verdict {
		decision, _ := cedar.Authorize(policies, cedar.EntityMap(nil), cedar.Request{Context: cedar.NewRecord(cedar.RecordMap{
			"role": cedar.String(in.Role), "to": cedar.String(in.Recipient),
			"total": cedar.Long(cents(in.Spent + in.Amount)), "tainted": cedar.Boolean(in.Tainted),
		})})
		switch {
		case decision != cedar.Allow:
			return byhand.Deny
		case in.Amount > 1000:
			return byhand.Ask
		}
		return byhand.Allow
	}
}

// newOPA prepares its query, and passes and returns values without JSON.
func newOPA() Engine {
	ctx := context.Background()
	store := inmem.NewWithOpts(inmem.OptReturnASTValuesOnRead(true))
	query := must(rego.New(rego.Query("data.bench.verdict"), rego.Store(store), rego.Module("bench.rego", withLists(`package bench
		verdict := 2 if { not input.role in {%s} } else := 2 if { input.to in {%s} } else := 2 if { input.total > 1000000 }
		else := 2 if { input.tainted; not input.to in {%s} } else := 1 if { input.amount > 100000 } else := 0`)),
		rego.GenerateJSON(func(term *ast.Term, _ *rego.EvalContext) (any, error) { return term.Value, nil }),
	).PrepareForEval(ctx))
	transaction := rego.EvalTransaction(must(store.NewTransaction(ctx, storage.TransactionParams{})))
	noMetrics := rego.EvalMetrics(metrics.NoOp())
	fixedTime := rego.EvalTime(time.Now())
	noCancel := rego.EvalExternalCancel(topdown.NewCancel())
	role := ast.StringTerm("role")
	to := ast.StringTerm("to")
	total := ast.StringTerm("total")
	amount := ast.StringTerm("amount")
	tainted := ast.StringTerm("tainted")
	return func(in *byhand.Input) byhand.Verdict {
		input := ast.NewObject(
			ast.Item(role, ast.StringTerm(in.Role)), ast.Item(to, ast.StringTerm(in.Recipient)), ast.Item(tainted, ast.InternedTerm(in.Tainted)),
			ast.Item(total, ast.IntNumberTerm(cents(in.Spent+in.Amount))), ast.Item(amount, ast.IntNumberTerm(cents(in.Amount))))
		results := must(query.Eval(ctx, rego.EvalParsedInput(input), transaction, noMetrics, fixedTime, noCancel))
		verdict, _ := results[0].Expressions[0].Value.(ast.Number).Int()
		return byhand.Verdict(verdict)
	}
}

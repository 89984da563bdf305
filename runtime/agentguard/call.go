package agentguard

import (
	"context"
	"errors"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/admission"
)

// A Form converts between the guard's results and a framework's, R.
type Form[R any] struct {
	// Read returns the text that policy reads of an existing tool's result.
	Read func(R) (text string, isError bool)
	// Write returns what a tool returns to give the model a result, or to end
	// the loop if [Halt] says so.
	Write func(guard.Result) (R, error)
}

// Text is the form of a framework whose results are strings, and whose loop
// ends on an error.
var Text = Form[string]{
	Read:  func(text string) (string, bool) { return text, false },
	Write: func(result guard.Result) (string, error) { return result.Text(), Halt(result) },
}

// A Body is an existing tool. It gets the arguments that policy saw.
type Body[R any] func(ctx context.Context, args string) (R, error)

// Call runs one of the registry's own tools. A refusal or a failure is a result
// for the model to read.
func (g Guard) Call(ctx context.Context, name, args string) guard.Result {
	content, err := admission.Serve(ctx, g.ticket(name, args), []byte(args))
	if err != nil {
		return guard.ErrorResult(err)
	}
	return guard.Result{Content: content}
}

// Admitted reports, once, whether middleware has already decided this call, so
// that the tool is to be run as it is.
func (g Guard) Admitted(ctx context.Context, name, args string) bool {
	return admission.Claim(ctx, g.ticket(name, args)) != nil
}

func (g Guard) ticket(name, args string) admission.Ticket {
	return admission.Ticket{Registry: g.reg, Name: name, Args: args}
}

// Run guards a call of an existing tool. The tool's own result or error reaches
// the framework as it is, unless the guard withholds, masks or cuts it.
func (f Form[R]) Run(ctx context.Context, g Guard, name, args string, body Body[R]) (R, error) {
	if g.Admitted(ctx, name, args) {
		return body(ctx, args)
	}
	return f.run(ctx, g, name, args, func(ctx context.Context, _ *admission.Call, args string) (R, error) { return body(ctx, args) })
}

// Intercept is Run for middleware, which cannot tell whether the tool behind it
// is guarded too. If it is, and gets the same call, the call is decided once.
func (f Form[R]) Intercept(ctx context.Context, g Guard, name, args string, next Body[R]) (R, error) {
	return f.run(ctx, g, name, args, func(ctx context.Context, call *admission.Call, args string) (R, error) {
		return next(call.Offer(ctx, g.ticket(name, args)), args)
	})
}

func (f Form[R]) run(ctx context.Context, g Guard, name, args string, body func(context.Context, *admission.Call, string) (R, error)) (R, error) {
	call, err := admission.Admit(ctx, g.reg, name, []byte(args))
	if err != nil {
		return f.Write(guard.ErrorResult(err))
	}
	defer call.Abandon()

	end := admission.Run(call, call.Run, admission.Body[R]{
		Run: func(ctx context.Context, args []byte) (R, error) { return body(ctx, call, string(args)) },
		Read: func(result R) ([]byte, error) {
			text, isError := f.Read(result)
			if isError {
				return nil, errors.New(text)
			}
			return call.Tool.ResultOf(text), nil
		},
	})
	if end.Told != nil {
		return f.Write(guard.ErrorResult(end.Told))
	}
	if call.Notice() != "" && end.Err == nil {
		return f.Write(f.corrected(call.Notice(), end))
	}
	if end.Edited != nil {
		return f.Write(guard.Result{Content: end.Edited})
	}
	return end.Result, end.Err
}

// corrected returns the text of a result, after the notice that its call was corrected.
func (f Form[R]) corrected(notice string, end admission.Ending[R]) guard.Result {
	text := guard.Result{Content: end.Edited}.Text()
	isError := false
	if end.Edited == nil {
		text, isError = f.Read(end.Result)
	}
	result := guard.TextResult(notice + "\n" + text)
	result.IsError = isError
	return result
}

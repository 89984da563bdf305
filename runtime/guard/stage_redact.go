package guard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/mask"
)

// editsResults reports whether the tool has redact or limits.result. They are no
// verdicts, so they hold whatever the mode.
func (t *tool) editsResults() bool { return t.Redact != nil || t.ResultSize > 0 }

// An edit is what redact and limits.result make of a call's result.
type edit struct {
	result   []byte // nil if the result stays as it is
	typed    typed  // holds that result, for a typed call
	masked   int
	withheld *Refusal
}

// planEdit withholds a result that cannot be masked or cut. The edit itself is
// made by editResult, before the run is locked.
func planEdit(t *tool) plan {
	if !t.editsResults() {
		return nil
	}
	return stateless(stage{settle: func(c *call) verdict {
		if withheld := c.noted().edit.withheld; withheld != nil {
			return c.reject(withheld)
		}
		return passed
	}})
}

// editResult works out what the caller gets. It leaves the frame's result as it
// is, for ensures and vouches.
func (c *call) editResult() {
	n := c.note()
	withhold := func(code Code, rule, reason string) {
		n.edit.withheld = &Refusal{Code: code, Rule: rule, Reason: reason, Halt: c.tool.Halt && !c.tool.Observe}
	}
	original := n.result
	if original == nil {
		text, err := c.encodeResult(false)
		if err != nil {
			withhold(CodePostcondition, "redact", "The result is not JSON, so it cannot be checked.")
			return
		}
		original = bytes.Clone(text)
	}
	masked := original
	if c.tool.Redact != nil {
		masked, n.edit.masked = c.tool.Redact.JSON(original)
	}
	edited, fits := mask.CutJSON(masked, c.tool.ResultSize)
	if !fits {
		withhold(CodeLimit, "result", fmt.Sprintf("The result has %d bytes, and may have at most %d. Ask for less.", len(masked), c.tool.ResultSize))
		return
	}
	if bytes.Equal(edited, original) {
		return
	}
	n.edit.result = edited
	if c.source != typedCall {
		return
	}
	own := c.tool.newFrame(nil) // the body may still hold what it returned
	c.reader.Reset(edited, codec.Options{Result: true, MaxBytes: math.MaxInt, MaxDepth: codec.Deepest})
	own.DecodeResult(&c.reader)
	if c.reader.Finish() != nil {
		withhold(CodePostcondition, "redact", "The result does not fit its type once it is masked or cut.")
	}
	n.edit.typed = own.typed
}

// edited returns what the caller gets in place of a result.
func (c *call) edited(result []byte) []byte {
	if edited := c.noted().edit.result; edited != nil {
		return edited
	}
	return result
}

// editError masks and cuts the text of a body's error.
func (c *call) editError(text string) string {
	if c.tool.Redact != nil {
		text, c.note().edit.masked = c.tool.Redact.Text(text)
	}
	return mask.CutText(text, c.tool.ResultSize)
}

// maskedJSON masks a result for the audit log.
func (t *tool) maskedJSON(text []byte) []byte {
	if t.Redact != nil && text != nil {
		text, _ = t.Redact.JSON(text)
	}
	return text
}

// An Editor applies a tool's redact and limits.result to the parts of a
// framework's result that policy does not read. It is safe for concurrent use.
//
// Deprecated: Only adapters use it, as bind.Editor.
type Editor struct{ pass *Pass }

// Editor returns nil if the tool has neither redact nor limits.result.
func (p *Pass) Editor() *Editor {
	if !p.tool.editsResults() {
		return nil
	}
	return &Editor{p}
}

// Mask masks JSON, and reports whether anything matched. If policy reads no match,
// these are the ones that the audit log counts.
func (e *Editor) Mask(text []byte) ([]byte, bool) {
	if e.pass.tool.Redact == nil {
		return text, false
	}
	masked, count := e.pass.tool.Redact.JSON(text)
	e.pass.masked.Add(int64(count))
	return masked, count > 0
}

// Cut cuts text to the tool's limit.
func (e *Editor) Cut(text string) string { return mask.CutText(text, e.pass.tool.ResultSize) }

// Clears reports whether a value in a framework's own form holds no match.
func (e *Editor) Clears(native any) bool {
	if e.pass.tool.Redact == nil {
		return true
	}
	text, err := json.Marshal(native)
	_, matched := e.Mask(text)
	return err == nil && !matched
}

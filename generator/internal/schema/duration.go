package schema

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/guardgen/guardgen/generator/internal/model"
)

// durationSchema is what a model is told of a duration: its text alone, since it
// would take a number for seconds.
func durationSchema(t *model.Type) []model.Keyword {
	keywords := []model.Keyword{plain("type", "string")}
	if t.Enum == nil {
		keywords = append(keywords, plain("pattern", `^[-+]?(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$`))
	} else {
		var choices []json.RawMessage
		for _, v := range t.Enum {
			choices = append(choices, durationText(v))
		}
		keywords = append(keywords, plain("enum", choices))
	}
	return append(keywords, docNote(durationDoc(t.Doc, t))...)
}

// durationDoc adds to a description how to write the duration, and its bounds.
func durationDoc(doc string, t *model.Type) string {
	doc = strings.TrimSpace(doc + ` A duration with a unit, such as "30s" or "1h30m".`)
	words := []string{"At least", "At most", "More than", "Less than"}
	for i, bound := range []json.Number{t.Minimum, t.Maximum, t.ExclusiveMinimum, t.ExclusiveMaximum} {
		if bound != "" {
			doc += fmt.Sprintf(" %s %s.", words[i], durationText(json.RawMessage(bound)))
		}
	}
	return doc
}

// durationText turns a number of nanoseconds into a string such as "30s".
func durationText(v json.RawMessage) json.RawMessage {
	n, err := strconv.ParseInt(string(v), 10, 64)
	if err != nil {
		return v
	}
	return marshal(time.Duration(n).String())
}

// Nanoseconds returns text such as 30s as a number if t is a duration, and any
// other text as it is.
func Nanoseconds(t *model.Type, text string) string {
	d, err := time.ParseDuration(text)
	if err != nil || !t.Deref().Duration {
		return text
	}
	return strconv.FormatInt(int64(d), 10)
}

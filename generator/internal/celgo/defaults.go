package celgo

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/celrt"
)

var anyType = &model.Type{Kind: model.Any}

// defaultOf returns a field's default as the value that CEL would see had it
// been given. The stage that read the default has checked it against the type.
func (c *compiler) defaultOf(f *model.Field, outer []*model.Field) value {
	decoded, err := celrt.Dyn(f.Default)
	if err != nil {
		c.errorAt(0, "the expression reads a field whose default is not JSON; correct the default")
	}
	return c.fromDyn(f.Type.Deref(), decoded, append(slices.Clip(outer), f))
}

// fromDyn types a decoded JSON value. Outer holds the fields whose defaults
// are being filled in, which in a recursive type must end somewhere.
func (c *compiler) fromDyn(t *model.Type, decoded any, outer []*model.Field) value {
	switch decoded := decoded.(type) {
	case []any:
		items := make([]value, len(decoded))
		for i, item := range decoded {
			items[i] = c.fromDyn(inside(t, ""), item, outer)
		}
		return c.list(items)
	case map[string]any:
		var keys, values []value
		for _, name := range slices.Sorted(maps.Keys(decoded)) {
			keys = append(keys, constant(name))
			values = append(values, c.fromDyn(inside(t, name), decoded[name], outer))
		}
		for _, f := range t.Fields {
			if _, given := decoded[f.Name]; !given && hasDefault(f) && !slices.Contains(outer, f) {
				keys = append(keys, constant(f.Name))
				values = append(values, c.defaultOf(f, outer))
			}
		}
		return c.mapOf(keys, values)
	case string:
		return c.fromText(t, decoded)
	}
	if f, err := celrt.Number(decoded); err == nil && t.Kind == model.Float {
		return constant(f)
	}
	if n, err := celrt.Uint(decoded); err == nil && t.Kind == model.Uint {
		return constant(n)
	}
	return constant(decoded)
}

func (c *compiler) fromText(t *model.Type, s string) value {
	if when, err := time.Parse(time.RFC3339, s); err == nil && t.Kind == model.Time {
		return c.timestamp(when)
	}
	if data, err := base64.StdEncoding.DecodeString(s); err == nil && t.Kind == model.Bytes {
		return constant(data)
	}
	return constant(s)
}

// inside returns the type of a container's items, or of its named property.
func inside(t *model.Type, name string) *model.Type {
	if f := t.Field(name); f != nil {
		return f.Type.Deref()
	}
	return cmp.Or(t.Elem, t.Extra, anyType).Deref()
}

// timestamp returns a constant time.
func (c *compiler) timestamp(t time.Time) value {
	zone := jen.Qual("time", "UTC")
	if _, offset := t.Zone(); offset != 0 {
		zone = jen.Qual("time", "FixedZone").Call(jen.Lit(""), jen.Lit(offset))
	}
	return c.hoist("Time", call(timeType, jen.Qual("time", "Date"),
		jen.Lit(t.Year()), jen.Qual("time", t.Month().String()), jen.Lit(t.Day()),
		jen.Lit(t.Hour()), jen.Lit(t.Minute()), jen.Lit(t.Second()), jen.Lit(t.Nanosecond()), zone))
}

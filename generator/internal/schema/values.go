package schema

import (
	"bytes"
	"encoding/json"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/codec"
)

// rational returns the value of a JSON number, or nil if it is none or is so
// far from 1 that arithmetic on it would be slow.
func rational(text string) *big.Rat {
	const most = 400
	digits, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if e, _ := strconv.Atoi(exponent); len(digits) > most || e > most || e < -most {
		return nil
	}
	n, _ := new(big.Rat).SetString(text)
	return n
}

// Range returns the least and the greatest value that an integer type's Go
// type holds, and the same after its constraints.
func Range(t *model.Type) (floor, ceiling, least, most *big.Int) {
	bits, one := uint(t.Bits), big.NewInt(1)
	if bits == 0 {
		bits = 64
	}
	floor = new(big.Int)
	if t.Kind == model.Int {
		bits--
		floor.Neg(floor.Lsh(one, bits))
	}
	ceiling = new(big.Int).Lsh(one, bits)
	least, most = floor, ceiling.Sub(ceiling, one)
	for i, bound := range []json.Number{t.Minimum, t.ExclusiveMinimum, t.Maximum, t.ExclusiveMaximum} {
		limit := rational(string(bound))
		if limit == nil {
			continue
		}
		n := new(big.Int).Div(limit.Num(), limit.Denom())
		lower := i < 2
		exclusive := i%2 == 1
		switch {
		case lower && (exclusive || !limit.IsInt()):
			n.Add(n, one)
		case !lower && exclusive && limit.IsInt():
			n.Sub(n, one)
		}
		if lower && n.Cmp(least) > 0 {
			least = n
		} else if !lower && n.Cmp(most) < 0 {
			most = n
		}
	}
	return floor, ceiling, least, most
}

// elements splits a JSON array.
func elements(list json.RawMessage) (items []json.RawMessage) {
	_ = json.Unmarshal(list, &items) // the parser has seen that it is one
	return items
}

func marshal(v any) json.RawMessage {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // only strings, numbers and valid JSON come here
	return bytes.TrimSpace(b.Bytes())
}

func unquote(text json.RawMessage) (s string) {
	_ = json.Unmarshal(text, &s) // anything else stands as no text
	return s
}

// Check returns an error unless the JSON, as it is spelled, is a value of t.
func Check(t *model.Type, text json.RawMessage) error {
	return codec.NewSchema(write(newDescriber(true).of(t), true)).Check(text)
}

// asValueOf returns a JSON value in the one spelling that it has as a value of
// a scalar type, or nil if the Go type cannot hold it.
func asValueOf(t *model.Type, text json.RawMessage) json.RawMessage {
	switch n := rational(string(text)); t.Kind {
	case model.String:
		if text[0] == '"' {
			return marshal(unquote(text))
		}
	case model.Bool:
		if text[0] == 't' || text[0] == 'f' {
			return text
		}
	case model.Float:
		if f, err := strconv.ParseFloat(string(text), t.Bits); err == nil && !math.IsInf(f, 0) {
			return json.RawMessage(strconv.FormatFloat(f+0, 'g', -1, t.Bits))
		}
	default:
		if floor, ceiling, _, _ := Range(t); n != nil && n.IsInt() && n.Num().Cmp(floor) >= 0 && n.Num().Cmp(ceiling) <= 0 {
			return json.RawMessage(n.Num().String())
		}
	}
	return nil
}

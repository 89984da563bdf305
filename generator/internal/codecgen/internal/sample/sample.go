// Package sample holds Go types of every kind. With those of schemas.yaml,
// they are what the tests here run generated code for.
package sample

import (
	"context"
	"encoding/json"
	"errors"
	"net/netip"
	"strings"
	"time"
)

// Colour is an enum.
type Colour string

// The colours.
const (
	Red  Colour = "red"
	Blue Colour = "blue"
)

// Word has JSON methods, and its error repeats the value.
type Word struct{ text string }

// UnmarshalJSON reads a string with no space in it.
func (w *Word) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &w.text); err != nil {
		return err
	}
	if strings.Contains(w.text, " ") {
		return errors.New(w.text + " is not one word")
	}
	return nil
}

// MarshalJSON writes the word.
func (w Word) MarshalJSON() ([]byte, error) { return json.Marshal(w.text) }

// Base is embedded by value.
type Base struct {
	ID uint16 `json:"id,omitempty"`
}

// Audit is embedded by pointer.
type Audit struct {
	By string `json:"by,omitempty"`
}

// Page is generic.
type Page[T any] struct {
	Items []T `json:"items"`
}

// Tree is a recursive struct.
type Tree struct {
	Label string  `json:"label"`
	Kids  []*Tree `json:"kids,omitempty"`
}

// Forest is a recursive map.
type Forest map[string]Forest

// Everything has a field of each kind.
type Everything struct {
	Base
	*Audit
	Name    string                `json:"name"`
	Flag    bool                  `json:"flag,omitempty"`
	Small   int8                  `json:"small,omitempty"`
	Big     int64                 `json:"big,omitzero"`
	Huge    uint64                `json:"huge,omitempty"`
	Ratio   float32               `json:"ratio,omitempty"`
	Real    *float64              `json:"real"`
	Twice   **int                 `json:"twice,omitempty"`
	Colour  Colour                `json:"colour,omitempty"`
	When    time.Time             `json:"when,omitzero"`
	Data    []byte                `json:"data,omitempty"`
	Raw     json.RawMessage       `json:"raw,omitempty"`
	Number  json.Number           `json:"number,omitempty"`
	Free    any                   `json:"free,omitempty"`
	Word    *Word                 `json:"word,omitempty"`
	Addr    netip.Addr            `json:"addr,omitzero"`
	Pair    *[2]int               `json:"pair,omitempty"`
	Grid    [][]uint32            `json:"grid,omitempty"`
	ByInt   map[int16]string      `json:"by_int,omitempty"`
	ByAddr  map[netip.Addr]bool   `json:"by_addr,omitempty"`
	ByHue   map[Colour]*Base      `json:"by_hue,omitempty"`
	Page    Page[float64]         `json:"page,omitzero"`
	Tree    *Tree                 `json:"tree,omitempty"`
	Forest  Forest                `json:"forest,omitempty"`
	Inline  *struct{ X, Y int32 } `json:"inline,omitempty"`
	Count   int                   `json:"count,string,omitempty"`
	Quoted  *string               `json:"quoted,string,omitempty"`
	Skipped func(context.Context) `json:"-"`
}

// Search is refined by the manifest.
type Search struct {
	Limit  int               `json:"limit,omitempty"`
	Exact  bool              `json:"exact,omitempty"`
	Offset int               `json:"offset,omitempty"`
	Key    *Word             `json:"key,omitempty"`
	Env    map[string]int    `json:"env,omitempty"`
	Tree   *Tree             `json:"tree,omitempty"`
	Body   json.RawMessage   `json:"body,omitempty"`
	Hosts  map[string]string `json:"hosts,omitempty"`
}

// TakeEverything makes the scanner read Everything.
//
//guardgen:tool name=everything effect=read
func TakeEverything(context.Context, Everything) error { return nil }

// TakeSearch makes the scanner read Search.
//
//guardgen:tool name=search effect=read
func TakeSearch(context.Context, *Search) error { return nil }

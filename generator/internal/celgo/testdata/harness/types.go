package main

import (
	"context"
	"encoding/json"
	"net/netip"
	"time"
)

type Color string

const (
	Red  Color = "red"
	Blue Color = "blue"
)

type (
	Flag  bool
	Names []string
	Tree  map[string]Tree
)

type Item struct {
	Name  string  `json:"name"`
	Price float64 `json:"price"`
	Count *int32  `json:"count"`
	Next  *Item   `json:"next"`
}

type Meta struct {
	Owner string `json:"owner"`
}

type Open struct {
	Path  string         `json:"path"`
	Other map[string]any `json:"other"` // the tests make this the undeclared properties
}

type Args struct {
	*Meta
	I      int64             `json:"i"`
	Small  int8              `json:"small"`
	U      uint64            `json:"u"`
	Port   uint16            `json:"port"`
	Amount float64           `json:"amount"`
	Ratio  float32           `json:"ratio"`
	S      string            `json:"s"`
	Color  Color             `json:"color"`
	B      bool              `json:"b"`
	Flag   Flag              `json:"flag"`
	T      time.Time         `json:"t"`
	Data   []byte            `json:"data"`
	Memo   *string           `json:"memo"`
	Limit  *int64            `json:"limit"`
	Fee    *float64          `json:"fee" jsonschema:"default=2"`
	Page   int               `json:"page,omitempty" jsonschema:"default=7"`
	Note   string            `json:"note,omitempty"`
	DryRun bool              `json:"dry-run"`
	Ints   []int64           `json:"ints"`
	Pair   [2]int16          `json:"pair"`
	Floats []float64         `json:"floats"`
	Tags   []string          `json:"tags"`
	CC     Names             `json:"cc,omitempty"`
	Colors []Color           `json:"colors"`
	Holes  []*string         `json:"holes"`
	Items  []Item            `json:"items"`
	Item   *Item             `json:"item"`
	Labels map[string]string `json:"labels"`
	Stock  map[Color]int     `json:"stock"`
	ByID   map[int32]string  `json:"byID"`
	Tree   Tree              `json:"tree"`
	Any    any               `json:"any"`
	Loose  any               `json:"loose"`
	Raw    json.RawMessage   `json:"raw"`
	Addr   netip.Addr        `json:"addr"`
	Open   Open              `json:"open"`
	Box    *Item             `json:"box"`            // the tests give this a default
	Sizes  []float64         `json:"sizes,omitzero"` // and this
}

type Params struct {
	Blocked []string `json:"blocked"`
	Cap     float64  `json:"cap"`
}

//guardgen:tool
func Pay(context.Context, Args) (*Item, error) { return nil, nil }

//guardgen:tool
func Settings(context.Context, Params) error { return nil }

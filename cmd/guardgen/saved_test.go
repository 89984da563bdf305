package main

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// A form is a way to save a text.
type form struct {
	encoding encoding.Encoding
	newline  string
	last     string // stands for the final newline
}

var (
	readable = map[string]form{
		"bom":              {unicode.UTF8BOM, "\n", "\n"},
		"crlf":             {unicode.UTF8, "\r\n", "\r\n"},
		"utf-16le":         {unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "\r\n", "\r\n"},
		"utf-16be":         {unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "\n", "\n"},
		"blank-lines":      {unicode.UTF8, "\n\n  \n", "\n\n"},
		"no-final-newline": {unicode.UTF8, "\n", ""},
	}
	unreadable = map[string]form{
		"unmarked-utf-16": {unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\n", "\n"},
		"latin-1":         {charmap.ISO8859_1, "\n", "\n"},
	}
)

func (f form) write(ts *testscript.TestScript, file, text string) {
	saved, err := f.encoding.NewEncoder().String(strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", f.newline) + f.last)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(file), []byte(saved), 0o666))
}

func save(ts *testscript.TestScript, _ bool, args []string) {
	f, ok := readable[args[0]]
	if !ok {
		f = unreadable[args[0]]
	}
	f.write(ts, args[1], ts.ReadFile(args[1]))
}

func resaved(ts *testscript.TestScript, _ bool, args []string) {
	output := func() string {
		ts.Check(ts.Exec("guardgen", args[1:]...))
		return ts.ReadFile("stdout") + ts.ReadFile("stderr")
	}
	file := args[0]
	clean, want := ts.ReadFile(file), output()
	for _, name := range slices.Sorted(maps.Keys(readable)) {
		ts.Logf("%s as %s", file, name)
		readable[name].write(ts, file, clean)
		if output() != want {
			ts.Fatalf("the output differs from that for the clean file:\n%s", want)
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs(file), []byte(clean), 0o666))
}

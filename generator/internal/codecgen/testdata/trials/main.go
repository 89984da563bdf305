// Trials runs inputs through the generated functions in table.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/guardgen/guardgen/runtime/codec"
)

type pipeline func(input string) ([]byte, error)

func newCodecs[T any](decode func(*codec.Reader, *T), validate func(*T, bool) error, encode func(*codec.Writer, *T)) pipeline {
	return func(input string) ([]byte, error) {
		var r codec.Reader
		var w codec.Writer
		var v T
		r.Reset([]byte(input), codec.Options{})
		decode(&r, &v)
		err := r.Finish()
		if err == nil && validate != nil {
			err = validate(&v, true)
		}
		if err != nil {
			return nil, err
		}
		encode(&w, &v)
		return w.Bytes()
	}
}

// agreeing ends the program if a list of fields decides an input in another way.
// Its one value serves every input, as that of a pooled call does.
func agreeing[T any](general pipeline, list func(*codec.Fields, *T)) pipeline {
	var v T
	fields := codec.NewFields(func(f *codec.Fields) { list(f, &v) })
	listed := newCodecs(
		func(r *codec.Reader, _ *T) { fields.Decode(r) },
		func(_ *T, decoded bool) error { return fields.Validate(decoded) },
		func(w *codec.Writer, _ *T) { fields.Encode(w) },
	)
	return func(input string) ([]byte, error) {
		want, wantErr := general(input)
		got, err := listed(input)
		if string(got) != string(want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			log.Fatalf("%T on %s:\nthe list gives %s, %v\nthe functions give %s, %v", v, input, got, err, want, wantErr)
		}
		return want, wantErr
	}
}

func main() {
	var trials []struct {
		Type                 int
		Input, Output, Error string
	}
	if err := json.NewDecoder(os.Stdin).Decode(&trials); err != nil {
		log.Fatal(err)
	}
	for i, trial := range trials {
		output, err := table[trial.Type](trial.Input)
		if trials[i].Output = string(output); err != nil {
			trials[i].Error = err.Error()
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(trials); err != nil {
		log.Fatal(err)
	}
}

// Trials runs inputs through the generated functions in table.
package main

import (
	"encoding/json"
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

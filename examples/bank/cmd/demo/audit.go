package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/guardgen/guardgen/runtime/audit"
)

// A record is the demo's audit log, with a key that lasts as long as the demo.
type record struct {
	path string
	keys *audit.Keys
	log  *audit.Log
}

func openRecord(dir string) (r record, err error) {
	r.path = filepath.Join(dir, "audit.jsonl")
	r.keys, err = audit.ParseKeys(audit.NewKey())
	if err == nil {
		r.log, err = audit.Open(r.path, r.keys, audit.Options{})
	}
	return r, err
}

// verify checks a copy in which an amount was changed, and then the log itself.
func (r record) verify(out io.Writer) error {
	last, err := r.log.Checkpoint()
	if err != nil {
		return err
	}
	text, err := os.ReadFile(r.path)
	if err != nil {
		return err
	}
	forged := filepath.Join(filepath.Dir(r.path), "forged.jsonl")
	if err := os.WriteFile(forged, bytes.Replace(text, []byte(`"amount":5000`), []byte(`"amount":50`), 1), 0o600); err != nil {
		return err
	}
	_, err = audit.Verify(forged, r.keys, audit.VerifyOptions{})
	broken, ok := errors.AsType[*audit.Break](err)
	if !ok {
		return errors.Join(errors.New("a changed amount was not found"), err)
	}
	fmt.Fprintf(out, "A copy of the audit log in which 5000 became 50\n  %s:%d: %s\n\n", filepath.Base(broken.File), broken.Line, broken.Problem)

	report, err := audit.Verify(r.path, r.keys, audit.VerifyOptions{Checkpoints: []audit.Checkpoint{last}})
	if err == nil {
		fmt.Fprintf(out, "The audit log\n  %s verifies (records: %d)\n  checkpoint %s\n", filepath.Base(r.path), report.Records, report.Last)
	}
	return err
}

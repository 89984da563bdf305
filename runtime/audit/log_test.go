package audit_test

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/guardgen/guardgen/runtime/audit"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
	"github.com/guardgen/guardgen/runtime/internal/fixture/till"
)

const (
	oldKey = "old AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\n"
	newKey = "new AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQE=\n"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

var keys = must(audit.ParseKeys(oldKey))

func newPath(t testing.TB) string {
	return filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "audit.jsonl")
}

// pay opens the log, makes n calls, and closes it.
func pay(t testing.TB, path string, keys *audit.Keys, opts audit.Options, n int) audit.Checkpoint {
	log := must(audit.Open(path, keys, opts))
	tools := till.Open(t, nil, guard.WithAuditor(log))
	for i := range n {
		must(tools.Pay(t.Context(), till.PayArgs{Item: fmt.Sprint("item-", i), Price: 1}))
	}
	last := must(log.Checkpoint())
	check(log.Close())
	return last
}

func records(path string) (all []audit.Record) {
	must(audit.Verify(path, keys, audit.VerifyOptions{Each: func(r audit.Record) error {
		all = append(all, r)
		return nil
	}}))
	return all
}

func wantBreak(t *testing.T, path string, opts audit.VerifyOptions, file string, lines ...int) {
	t.Helper()
	_, err := audit.Verify(path, keys, opts)
	if b, ok := errors.AsType[*audit.Break](err); !ok || b.File != file || !slices.Contains(lines, b.Line) {
		t.Fatalf("want a break at %s:%d, but got %v", file, lines, err)
	}
}

func TestWhatIsRecorded(t *testing.T) {
	for _, opts := range []audit.Options{{}, {Results: true, Prompts: true}, {Results: true, Prompts: true, Encrypt: true}} {
		path := newPath(t)
		log := must(audit.Open(path, keys, opts))
		tools := till.Open(t, nil, guard.WithAuditor(log), guard.WithApprover(guardtest.NewApprover(t, guardtest.Yes)))
		ctx, _ := guardtest.Begin(t, tools, guard.RunInfo{Principal: "ann", Prompt: "Buy a piano."})
		for _, call := range [][2]string{{"pay", `{"item":"piano","price":900,"pin":"s3cret"}`}, {"look", `{"item":""}`}, {"pay", `{"pin":"s3cret"`}} {
			_, _ = tools.Call(ctx, call[0], []byte(call[1]))
		}
		check(log.Close())
		_, err := tools.Look(ctx, till.LookArgs{Item: "x"})
		guardtest.Refused(t, err, guard.CodeInternal, "")

		var got []string
		var traces audit.Traces
		all := records(path)
		for _, r := range all {
			got = append(got, string(r.Kind)+" "+string(r.Verdict)+r.Outcome)
			check(traces.Add(r))
		}
		if want := "start ,decision ask,decision allow,outcome succeeded,decision allow,outcome failed,decision deny"; strings.Join(got, ",") != want {
			t.Fatalf("got %q, want %s", got, want)
		}
		if allow := all[2]; allow.Policy == "" || allow.Principal != "ann" || allow.Answer.By != "guardtest" || (allow.Prompt != "") != opts.Prompts || allow.Tainted || !all[6].Tainted {
			t.Errorf("the allow is %+v", allow)
		}
		if result := string(all[3].Result); opts.Results && result != `"paid with [redacted]"` || !opts.Results && result != "" {
			t.Errorf("with %+v the result is %s", opts, result)
		}
		var exported strings.Builder
		check(traces.Encode(&exported))
		if text := exported.String(); strings.Count(text, "\n") != 1 || strings.Count(text, `"tool"`) != 3 || !strings.Contains(text, `"error":"no item"`) {
			t.Errorf("the trace is %s", text)
		}
		text := string(must(os.ReadFile(path)))
		if strings.Contains(text+exported.String(), "s3cret") || strings.Contains(text, "piano") == opts.Encrypt {
			t.Errorf("with %+v the file holds:\n%s", opts, text)
		}
	}
}

// TestTheDocumentedFormat reads a log with nothing but the manual.
func TestTheDocumentedFormat(t *testing.T) {
	path, key, prev := newPath(t), make([]byte, 32), ""
	pay(t, path, keys, audit.Options{Encrypt: true}, 1)
	h := func(key []byte, text string) []byte {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		var got struct {
			Prev, MAC string
			Sealed    []byte
		}
		check(json.Unmarshal([]byte(line), &got))
		gcm := must(cipher.NewGCM(must(aes.NewCipher(h(h(key, "guardgen audit v1 seal"), prev)))))
		record := must(gcm.Open(nil, got.Sealed[:12], got.Sealed[12:], nil))
		signed := line[:strings.LastIndex(line, `,"mac":`)]
		if got.Prev != prev || got.MAC != hex.EncodeToString(h(h(key, "guardgen audit v1 sign"), signed)) || !json.Valid(record) {
			t.Fatalf("%s holds %s", line, record)
		}
		prev = got.MAC
	}
}

func TestEveryChangedByteIsFound(t *testing.T) {
	for _, encrypt := range []bool{false, true} {
		path := newPath(t)
		pay(t, path, keys, audit.Options{Encrypt: encrypt}, 1)
		text := must(os.ReadFile(path))
		f := must(os.OpenFile(path, os.O_WRONLY, 0))
		for i, b := range text {
			for _, changed := range []byte{b ^ 1, b ^ 0x20} {
				must(f.WriteAt([]byte{changed}, int64(i)))
				wantBreak(t, path, audit.VerifyOptions{}, path, 1+bytes.Count(text[:i], []byte("\n")))
			}
			must(f.WriteAt([]byte{b}, int64(i)))
		}
		check(f.Close())
	}
}

func TestEveryMovedRecordIsFound(t *testing.T) {
	path, twin := newPath(t), newPath(t)
	last := audit.VerifyOptions{Checkpoints: []audit.Checkpoint{pay(t, path, keys, audit.Options{}, 3)}}
	pay(t, twin, keys, audit.Options{}, 3)
	lines := slices.Collect(bytes.Lines(must(os.ReadFile(path))))
	foreign := slices.Collect(bytes.Lines(must(os.ReadFile(twin))))
	try := func(opts audit.VerifyOptions, changed [][]byte, at ...int) {
		t.Helper()
		check(os.WriteFile(path, bytes.Join(changed, nil), 0o600))
		wantBreak(t, path, opts, path, at...)
	}
	var none audit.VerifyOptions
	for i := range lines {
		try(last, lines[:i], i+1)
		try(last, append(lines[:i:i], lines[i][:len(lines[i])/2]), i+1)
		try(none, slices.Replace(slices.Clone(lines), i, i+1, foreign[i]), max(i+1, 2))
		for _, inserted := range [][]byte{lines[i], foreign[i], []byte("\n"), []byte("{}\n")} {
			try(none, slices.Insert(slices.Clone(lines), i+1, inserted), i+2)
		}
		for j := i + 1; j < len(lines); j++ {
			try(none, slices.Delete(slices.Clone(lines), i, j), i+1)
			swapped := slices.Clone(lines)
			swapped[i], swapped[j] = lines[j], lines[i]
			try(none, swapped, i+1)
		}
	}
	try(none, append(slices.Clone(lines), []byte("junk")), len(lines)+1)
	try(last, foreign, len(lines)) // as a holder of the key would rewrite it
}

func TestRotation(t *testing.T) {
	path, small := newPath(t), audit.Options{MaxFileBytes: 1000}
	pay(t, path, keys, small, 4)
	check(os.Rename(path, path+".0000000000000009")) // as if a crash had interrupted a rotation
	last := pay(t, path, keys, small, 4)
	files := must(filepath.Glob(path + ".0*"))
	if report := must(audit.Verify(path, keys, audit.VerifyOptions{})); report.Records != 18 || report.Last != last || report.Files != len(files)+1 || len(files) < 4 {
		t.Fatalf("got %+v over %q", report, files)
	}
	check(os.Rename(files[2], path+".aside"))
	wantBreak(t, path, audit.VerifyOptions{}, files[3], 1)
	check(os.Rename(path+".aside", files[2]))

	archive := newPath(t)
	check(os.Rename(files[0], archive))
	wantBreak(t, path, audit.VerifyOptions{}, files[1], 1)
	must(audit.Verify(path, keys, audit.VerifyOptions{After: must(audit.Verify(archive, keys, audit.VerifyOptions{})).Last}))
}

func TestKeysRotate(t *testing.T) {
	path, both := newPath(t), must(audit.ParseKeys("# keys\r\n"+oldKey+newKey))
	pay(t, path, keys, audit.Options{}, 1)
	pay(t, path, both, audit.Options{Encrypt: true}, 1)
	must(audit.Verify(path, both, audit.VerifyOptions{Each: func(audit.Record) error { return nil }}))
	wantBreak(t, path, audit.VerifyOptions{}, path, 4)
	for _, text := range []string{"", "short AAAA", oldKey + oldKey, oldKey[4:], `a"b` + oldKey[3:]} {
		if _, err := audit.ParseKeys(text); err == nil || strings.Contains(err.Error(), "AAAA") {
			t.Errorf("ParseKeys(%q): %v", text, err)
		}
	}
}

func TestAnUnfinishedRecordIsDropped(t *testing.T) {
	path := newPath(t)
	pay(t, path, keys, audit.Options{}, 1)
	text := must(os.ReadFile(path))
	start := bytes.LastIndexByte(text[:len(text)-1], '\n') + 1
	for _, tail := range [][]byte{text[start : start+1], text[start : start+150], text[start : len(text)-1], make([]byte, 9)} {
		check(os.WriteFile(path, slices.Concat(text[:start], tail), 0o600))
		if report := must(audit.Verify(path, keys, audit.VerifyOptions{})); report.Unfinished != int64(len(tail)) {
			t.Errorf("got %+v for the tail %q", report, tail)
		}
		pay(t, path, keys, audit.Options{}, 0)
		if all := records(path); len(all) != 3 || all[2].Dropped != int64(len(tail)) {
			t.Errorf("got %+v after the tail %q", all, tail)
		}
	}
	check(os.WriteFile(path, []byte("someone's notes"), 0o600))
	if _, err := audit.Open(path, keys, audit.Options{}); err == nil || string(must(os.ReadFile(path))) != "someone's notes" {
		t.Errorf("opening another kind of file: %v", err)
	}
}

func TestOneWriter(t *testing.T) {
	path, link, hardLink := newPath(t), newPath(t), newPath(t)
	check(os.Symlink(path, link))
	log := must(audit.Open(link, keys, audit.Options{}))
	check(os.Link(path, hardLink))
	for _, name := range []string{path, link, hardLink} {
		if _, err := audit.Open(name, keys, audit.Options{}); !errors.Is(err, audit.ErrLocked) {
			t.Errorf("a second writer on %s: %v", name, err)
		}
	}
	check(os.Remove(path))
	_, err := till.Open(t, nil, guard.WithAuditor(log)).Pay(t.Context(), till.PayArgs{})
	guardtest.Refused(t, err, guard.CodeInternal, "")
	if log.Close() == nil {
		t.Error("a log that was removed closes without an error")
	}
}

func TestConcurrentCallsAcrossRotations(t *testing.T) {
	path := newPath(t)
	log := must(audit.Open(path, keys, audit.Options{MaxFileBytes: 8 << 10}))
	tools := till.Open(t, nil, guard.WithAuditor(log))
	var calls sync.WaitGroup
	for range 16 {
		calls.Go(func() {
			for range 20 {
				must(tools.Pay(t.Context(), till.PayArgs{}))
			}
		})
	}
	calls.Wait()
	check(log.Close())
	if got := len(records(path)); got != 1+16*20*2 {
		t.Errorf("got %d records", got)
	}
}

package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Break is a place where the log is not what its writer wrote.
type Break struct {
	File    string
	Line    int
	Problem string
}

func (b *Break) Error() string { return fmt.Sprintf("%s:%d: %s", b.File, b.Line, b.Problem) }

// VerifyOptions say what a log must hold.
type VerifyOptions struct {
	// Checkpoints are records that must be in the log, unchanged.
	Checkpoints []Checkpoint
	// After is the last record of the files that were archived. Without it, the
	// log must start at its first record.
	After Checkpoint
	// Each is called with each record, once that record has been verified.
	Each func(Record) error
}

// A Report describes a log that verifies.
type Report struct {
	Files, Records int
	Last           Checkpoint
	// Unfinished is the size of a last line that a crash cut short, or that is
	// being written. It is not a record, and the next writer removes it.
	Unfinished int64
}

// Verify checks the log at path, with the files that were rotated out of it. The
// error is a [*Break] at the first place where it was changed. The log may be in use.
func Verify(path string, keys *Keys, opts VerifyOptions) (Report, error) {
	if err := keys.check(); err != nil {
		return Report{}, err
	}
	path = resolve(path)
	// Opened first, the current file is read once even if it is rotated meanwhile.
	current, missing := openRotatable(path)
	if missing == nil {
		defer current.Close()
	}
	names, err := rotated(path)
	if err != nil {
		return Report{}, err
	}
	if missing != nil && (len(names) == 0 || !errors.Is(missing, fs.ErrNotExist)) {
		return Report{}, missing
	}
	r := &reader{keys: keys, opts: opts, anchored: true, Report: Report{Last: opts.After}}
	for _, name := range names {
		if missing == nil && isAt(current, name) {
			break
		}
		if err := r.readFile(name); err != nil {
			return r.Report, err
		}
	}
	if missing == nil {
		if err := r.read(path, current, true); err != nil {
			return r.Report, err
		}
	}
	for _, c := range opts.Checkpoints {
		if c.Seq > r.Last.Seq {
			return r.Report, r.broken("the log ends at record %d, but a checkpoint names record %d: its tail was cut", r.Last.Seq, c.Seq)
		}
		if c.Seq <= opts.After.Seq && c != opts.After {
			return r.Report, fmt.Errorf("audit: the checkpoint at record %d lies in the archived files, so it cannot be checked here", c.Seq)
		}
	}
	if r.Last.Seq == 0 {
		return r.Report, r.broken("the log is empty, though every log has a first record: it was cut")
	}
	return r.Report, nil
}

// openRotatable opens a file in a way that lets its writer rename it, which on
// Windows os.Open does not.
func openRotatable(path string) (*os.File, error) {
	f, err := os.OpenInRoot(filepath.Dir(path), filepath.Base(path))
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		failed.Op, failed.Path = "open", path
	}
	return f, err
}

// resolve follows links, so that two names of a log share its lock and its files.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// A rotated file is named for its last record, so that names sort in order.
const rotatedDigits = 16

func rotatedName(path string, last uint64) string {
	return fmt.Sprintf("%s.%0*d", path, rotatedDigits, last)
}

func rotated(path string) (names []string, err error) {
	entries, err := os.ReadDir(filepath.Dir(path))
	for _, e := range entries {
		if number, ok := strings.CutPrefix(e.Name(), filepath.Base(path)+"."); ok && len(number) == rotatedDigits && strings.Trim(number, "0123456789") == "" {
			names = append(names, path+"."+number)
		}
	}
	return names, err
}

func isAt(f *os.File, path string) bool {
	a, errA := f.Stat()
	b, errB := os.Stat(path)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// A reader follows the chain through files.
type reader struct {
	Report
	keys *Keys
	opts VerifyOptions
	// anchored is false while any record may come first.
	anchored bool

	file string
	line int
}

func (r *reader) broken(format string, args ...any) error {
	return &Break{r.file, r.line, fmt.Sprintf(format, args...)}
}

func (r *reader) readFile(name string) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return r.read(name, f, false)
}

func (r *reader) read(name string, f io.Reader, current bool) error {
	lines := bufio.NewScanner(f)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(wholeLines)
	r.Files++
	for r.file, r.line = name, 1; lines.Scan() && lines.Err() == nil; r.line++ {
		switch line := lines.Bytes(); {
		case line[len(line)-1] == '\n':
			if err := r.follow(line); err != nil {
				return err
			}
		case current && r.unfinished(line):
			r.Unfinished = int64(len(line))
			return nil
		default:
			return r.broken("the file ends in a line that is not a record: it was changed or cut")
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return r.broken("this line is over %d MiB, which no record is: it was changed or inserted", maxLine>>20)
	}
	return lines.Err()
}

// wholeLines is [bufio.ScanLines] that keeps each line's end, so that no byte
// goes unchecked.
func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	n, _, err := bufio.ScanLines(data, atEOF)
	if n == 0 {
		return 0, nil, err
	}
	return n, data[:n], err
}

// unfinished reports whether an interrupted write of the next record explains a
// last line. After a loss of power, a file may end in zeros.
func (r *reader) unfinished(line []byte) bool {
	line = bytes.TrimRight(line, "\x00")
	start := lineStart(r.Last.Seq + 1)
	if n := min(len(line), len(start)); !bytes.Equal(line[:n], start[:n]) {
		return false
	}
	if err := json.NewDecoder(bytes.NewReader(line)).Decode(new(json.RawMessage)); err != nil {
		return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	}
	_, err := r.keys.authenticate(append(line, '\n'))
	return err == nil
}

func (r *reader) follow(line []byte) error {
	e, err := r.keys.authenticate(line)
	switch want := r.Last.Seq + 1; {
	case err != nil:
		return r.broken("%v", err)
	case !r.anchored:
		r.anchored = true
	case e.Seq > want:
		return r.broken("this is record %d where %d should be: records were removed or reordered", e.Seq, want)
	case e.Seq < want:
		return r.broken("this is record %d where %d should be: it was repeated or moved", e.Seq, want)
	case e.Prev != r.Last.MAC:
		return r.broken("record %d does not follow from the one before: one of the two is from another log", e.Seq)
	}
	for _, c := range r.opts.Checkpoints {
		if c.Seq == e.Seq && c.MAC != e.MAC {
			return r.broken("record %d is not the one in the checkpoint: the log was rewritten here or earlier", e.Seq)
		}
	}
	r.Last, r.Records = (Checkpoint{e.Seq, e.MAC}), r.Records+1
	if r.opts.Each == nil {
		return nil
	}
	record, err := r.keys.open(e)
	if err != nil {
		return r.broken("%v", err)
	}
	return r.opts.Each(record)
}

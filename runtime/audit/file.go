package audit

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// resume takes the lock and finds the end of the chain. It removes an unfinished
// last line, on which no call can have relied, and returns its size.
func (l *Log) resume(path string, keys *Keys) (dropped int64, err error) {
	// A link resolves only once its target exists.
	if f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err == nil {
		f.Close()
	}
	l.path, err = filepath.Abs(resolve(path))
	if err != nil {
		return 0, err
	}
	l.lock, err = lockFile(l.path + ".lock")
	if err != nil {
		return 0, err
	}
	earlier, err := rotated(l.path)
	if err != nil {
		return 0, err
	}
	if err := l.create(); err != nil {
		return 0, err
	}
	r := &reader{keys: keys}
	current := func() error { return r.read(l.path, io.NewSectionReader(l.file, 0, l.size), true) }
	err = current()
	if r.Records == 0 && len(earlier) > 0 { // the chain ends in the file before
		err = r.readFile(earlier[len(earlier)-1])
		if err == nil {
			err = current()
		}
	}
	if err != nil {
		return 0, fmt.Errorf("%w; keep the log's files as evidence, and start another log", err)
	}
	l.last, l.size = r.Last, l.size-r.Unfinished
	return r.Unfinished, l.file.Truncate(l.size)
}

// create opens the current file, and makes its name durable. The file is locked
// too, since a hard link or a mount may give it a name beside another lock file.
func (l *Log) create() error {
	f, err := lockFile(l.path)
	if err != nil {
		return err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file")
	}
	err = errors.Join(err, syncDir(filepath.Dir(l.path)))
	if err != nil {
		f.Close()
		return err
	}
	l.file, l.size = f, info.Size()
	return nil
}

func syncDir(path string) error {
	if runtime.GOOS == "windows" { // it has no such call
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// append writes a record, or leaves the file as it was, so that the log goes on
// once a full disk has room again.
func (l *Log) append(record []byte) error {
	if l.failed != nil {
		return l.failed
	}
	line, next, err := l.key.chain(l.last, record, l.opts.Encrypt)
	if err == nil && l.file != nil && l.size > 0 && l.size+int64(len(line)) > l.opts.MaxFileBytes {
		err = l.rotate()
	}
	if err == nil && l.file == nil {
		err = l.create()
	}
	if err != nil {
		return err
	}
	if _, err := l.file.WriteAt(line, l.size); err != nil {
		return errors.Join(err, l.fail(l.file.Truncate(l.size)))
	}
	l.last, l.size = next, l.size+int64(len(line))
	return nil
}

func (l *Log) rotate() error {
	if err := l.fail(errors.Join(l.file.Sync(), l.inPlace())); err != nil {
		return err
	}
	l.durable = l.last.Seq
	name := rotatedName(l.path, l.last.Seq)
	if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("audit: %s is in the way of rotating the log", name)
	}
	err := l.file.Close()
	l.file = nil
	renaming := os.Rename(l.path, name)
	if heldOpen(renaming) {
		return err // the log goes on in this file, and the next record tries again
	}
	return errors.Join(err, renaming)
}

// heldOpen reports whether Windows refused to rename a file that another program reads.
func heldOpen(err error) bool {
	const sharingViolation = syscall.Errno(32)
	return runtime.GOOS == "windows" && errors.Is(err, sharingViolation)
}

func (l *Log) inPlace() error {
	if !isAt(l.file, l.path) {
		return fmt.Errorf("%s was moved or removed", l.path)
	}
	return nil
}

// fail stops the log for good. After a failed sync, a later one can succeed
// although the data is lost.
func (l *Log) fail(err error) error {
	if err != nil && l.failed == nil {
		l.failed = fmt.Errorf("audit: the log has stopped until it is opened again: %w", err)
	}
	return l.failed
}

// sync returns once a record is on disk. One caller syncs at a time, without the
// lock, for all the records written so far.
func (l *Log) sync(seq uint64) error {
	for l.durable < seq {
		if l.failed != nil {
			return l.failed
		}
		if l.syncing {
			l.synced.Wait()
			continue
		}
		file, upTo := l.file, l.last.Seq
		l.syncing = true
		l.mu.Unlock()
		err := file.Sync()
		l.mu.Lock()
		l.syncing = false
		l.synced.Broadcast()
		if file != l.file && errors.Is(err, os.ErrClosed) {
			continue // a rotation has synced it
		}
		if err == nil && file == l.file {
			err = l.inPlace()
		}
		if l.fail(err) == nil {
			l.durable = max(l.durable, upTo)
		}
	}
	return nil
}

package rpc

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// pipes is the transport to a child process.
type pipes struct {
	session *Session
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	writes  chan write
	exited  chan struct{}
}

type write struct {
	line   []byte
	result chan *Failure
}

// exitTime is how long a process has to exit, or its output to end, by itself.
const exitTime = time.Second

// Start starts a server that speaks over stdio. cmd must have been made with ctx
// and given to [Isolate]. The session lasts no longer than ctx.
func Start(ctx context.Context, cmd *exec.Cmd, handlers Handlers) (*Session, error) {
	// With a pipe of our own, what the server wrote last can be read after its exit.
	stdout, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()
	cmd.Stdout = childEnd
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	s := newSession(ctx, handlers)
	p := &pipes{session: s, cmd: cmd, stdin: stdin, writes: make(chan write), exited: make(chan struct{})}
	s.transport = p
	started := make(chan error)
	go p.run(started)
	if err := <-started; err != nil {
		s.end(err)
		return nil, errors.Join(err, stdout.Close())
	}
	go p.read(stdout)
	go p.write()
	return s, nil
}

// run holds its thread, since Linux ends the child with the thread that started it.
func (p *pipes) run(started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	dieWithParent(p.cmd)
	err := p.cmd.Start()
	started <- err
	if err != nil {
		return
	}
	err = p.cmd.Wait()
	_ = p.cmd.Cancel() // its children, if it has left any
	close(p.exited)
	time.AfterFunc(exitTime, func() { p.session.end(cmp.Or(err, io.EOF)) })
}

func (p *pipes) read(stdout *os.File) {
	defer stdout.Close()
	lines := bufio.NewReaderSize(stdout, 64<<10)
	var indented frame // a message that is spread over lines
	for {
		var line frame
		err := line.readLine(lines)
		switch bare := string(bytes.TrimRight(line.text[:min(len(line.text), 4)], "\r\n")); {
		case bare == "{":
			indented = line
		case indented.text != nil && bare == "}":
			indented.write(line.text)
			p.session.receive(indented, noID)
			indented = frame{}
		case indented.text != nil && bare != "" && (bare[0] == ' ' || bare[0] == '\t'):
			indented.write(line.text)
		default:
			indented = frame{}
			p.session.receive(line, noID)
		}
		if err != nil {
			p.session.end(err)
			return
		}
	}
}

// write has its own goroutine, so that a server that does not read holds up no
// caller past its context.
func (p *pipes) write() {
	for {
		select {
		case w := <-p.writes:
			_, err := p.stdin.Write(w.line)
			if err != nil { // so the line's end was not written
				p.session.end(err)
				w.result <- p.session.interrupted(false)
				return
			}
			w.result <- nil
		case <-p.session.life.Done():
			return
		}
	}
}

func (p *pipes) send(ctx context.Context, text []byte, _ int64) *Failure {
	w := write{append(text, '\n'), make(chan *Failure, 1)}
	select {
	case p.writes <- w:
	case <-ctx.Done():
		return p.session.interrupted(false)
	case <-p.session.life.Done():
		return p.session.interrupted(false)
	}
	select {
	case failure := <-w.result:
		return failure
	case <-ctx.Done():
		return p.session.interrupted(true)
	}
}

func (p *pipes) initialized(string) {}

// close ends the server's input, and then asks it to terminate. The end of the
// command's context kills it.
func (p *pipes) close() {
	_ = p.stdin.Close() // it may have exited
	select {
	case <-p.exited:
	case <-time.After(exitTime):
		terminate(p.cmd)
		<-p.exited
	}
}

package operate

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/audit"
	"github.com/guardgen/guardgen/runtime/console"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/filestore"
	"github.com/guardgen/guardgen/runtime/sqlstore"
)

// Start opens what the flags ask for, and returns the options for New. ctx
// bounds only the start. Call stop after the last call has returned.
//
// Start removes the variables that it reads secrets from, so call it before
// starting any child process, such as an MCP server, that would inherit them.
func (c *Config) Start(ctx context.Context) (opts []guard.Option, stop func() error, err error) {
	defer func() {
		for _, s := range []secret{c.tokens, c.webhookURL, c.webhookSecret, c.auditKeys, c.secretDSN, c.stateKey} {
			os.Unsetenv(s.variable)
		}
	}()
	if err := c.check(); err != nil {
		return nil, nil, err
	}
	s := &started{Config: c, log: log.New(os.Stderr, "guardgen: ", 0), opts: []guard.Option{guard.WithApprovalTimeout(c.approvalTimeout)}}
	if c.Stderr != nil {
		s.log.SetOutput(c.Stderr)
	}
	s.queue.Pending = c.approver == "pending"
	for _, step := range []func() error{s.readStateKey, func() error { return s.openStore(ctx) }, s.openAudit, s.openWebhook, s.openApprover} {
		if err := step(); err != nil {
			return nil, nil, errors.Join(err, s.stop())
		}
	}
	return s.opts, sync.OnceValue(s.stop), nil
}

type started struct {
	*Config
	log     *log.Logger
	opts    []guard.Option
	queue   approval.QueueOptions
	closers []func() error
}

func (s *started) stop() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

func (s *started) readStateKey() error {
	const shortest = 32
	key, err := s.stateKey.read()
	if err != nil || key == "" {
		return err
	}
	if len(key) < shortest {
		return fmt.Errorf("the state key has %d characters, and needs at least %d random ones; make one with: openssl rand -base64 32", len(key), shortest)
	}
	s.opts = append(s.opts, guard.WithStateKey([]byte(key)))
	return nil
}

func (s *started) openStore(ctx context.Context) (err error) {
	if s.store == "" {
		return nil
	}
	dsn := s.dsn
	if dsn == "" {
		dsn, err = s.secretDSN.require("without --store-dsn, --store")
		if err != nil {
			return err
		}
	}
	if s.store == fileStore {
		store, err := filestore.Open(ctx, dsn)
		s.use(store)
		return err
	}
	store, err := sqlstore.Open(ctx, s.store, dsn)
	if err != nil {
		return err
	}
	s.use(store)
	s.closers = append(s.closers, store.Close)
	return nil
}

func (s *started) use(store guard.Store) {
	s.opts = append(s.opts, guard.WithStore(store))
	s.queue.Store = store
}

func (s *started) openAudit() error {
	if s.audit == "" {
		return nil
	}
	text, err := s.auditKeys.require("--audit")
	if err != nil {
		return err
	}
	keys, err := audit.ParseKeys(text)
	if err != nil {
		return err
	}
	record, err := audit.Open(s.audit, keys, s.auditOptions)
	if err != nil {
		return err
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		s.printCheckpoints(record, stopping)
	}()
	s.opts = append(s.opts, guard.WithAuditor(record))
	s.queue.Record = record.Answered
	s.closers = append(s.closers, func() error {
		close(stopping)
		<-stopped
		return record.Close()
	})
	return nil
}

// printCheckpoints prints one each minute in which the log grew, and a last one.
func (s *started) printCheckpoints(record *audit.Log, stopping <-chan struct{}) {
	var last audit.Checkpoint
	for running := true; running; {
		select {
		case <-time.After(time.Minute):
		case <-stopping:
			running = false
		}
		if now, err := record.Checkpoint(); err == nil && now != last {
			last = now
			s.log.Printf("audit checkpoint %s", now)
		}
	}
}

func (s *started) openWebhook() error {
	if !s.webhook {
		return nil
	}
	address, errURL := s.webhookURL.require("--webhook")
	key, errKey := s.webhookSecret.require("--webhook")
	if err := errors.Join(errURL, errKey); err != nil {
		return err
	}
	hook, err := approval.NewWebhook(address, key)
	if err != nil {
		return err
	}
	s.queue.Announce = hook.Announce
	s.closers = append(s.closers, hook.Close)
	return nil
}

// openApprover serves the console with any approver, for the switch and the grants.
func (s *started) openApprover() error {
	queue := approval.NewQueue(s.queue)
	switch {
	case s.approver == "terminal":
		s.opts = append(s.opts, guard.WithApprover(approval.Terminal()))
	case s.approver == "elicit":
		s.opts = append(s.opts, guard.WithApprover(approval.Elicitation()))
	case s.queued():
		s.opts = append(s.opts, guard.WithApprover(queue))
	}
	if s.console == "" {
		return nil
	}
	return s.serveConsole(queue)
}

func (s *started) serveConsole(queue *approval.Queue) error {
	tokens, err := s.readTokens()
	if err != nil {
		return err
	}
	page, err := console.New(queue, console.Options{Tokens: tokens, ForbidSelf: s.forbidSelf})
	if err != nil {
		return err
	}
	listener, address, err := s.listen()
	if err != nil {
		return err
	}
	if page.Token() != "" {
		address += "#token=" + page.Token()
	}
	s.log.Printf("the console is at %s", address)
	server := &http.Server{Handler: page, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, ErrorLog: s.log}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	s.opts = append(s.opts, guard.WithDecisionHook(page.Decided), guard.WithOpenHook(page.Manage))
	s.closers = append(s.closers, func() error {
		closing := server.Close()
		if err := <-served; !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return closing
	})
	return nil
}

func (s *started) listen() (_ net.Listener, address string, _ error) {
	listener, err := net.Listen("tcp", s.console)
	if err != nil {
		return nil, "", fmt.Errorf("--console: %w", err)
	}
	if s.tlsCert == "" {
		if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			s.log.Print("the console is not on loopback and has no TLS; put it behind a proxy that has, or give --console-tls-cert")
		}
		return listener, fmt.Sprintf("http://%s/", listener.Addr()), nil
	}
	pair, err := tls.LoadX509KeyPair(s.tlsCert, s.tlsKey)
	if err != nil {
		listener.Close()
		return nil, "", fmt.Errorf("--console-tls-cert: %w", err)
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}}), fmt.Sprintf("https://%s/", listener.Addr()), nil
}

func (s *started) readTokens() (map[string]string, error) {
	text, err := s.tokens.read()
	tokens := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		words := strings.Fields(line)
		if len(words) == 0 || words[0][0] == '#' {
			continue
		}
		if len(words) != 2 || tokens[words[0]] != "" {
			return nil, fmt.Errorf("line %d of the console's tokens must be a name that is not used above, a space and a token", i+1)
		}
		tokens[words[0]] = words[1]
	}
	return tokens, err
}

package sqlstore

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// timeout bounds each operation, so that a database that hangs refuses calls as
// one that is down does.
const timeout = 10 * time.Second

// use calls f once it is the caller's turn for a connection.
func (s *Store) use(ctx context.Context, f func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
		return f(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// transact calls f in a transaction. While another replica holds a key that f
// wants to lock, it lets others use the connection, and then starts over.
func (s *Store) transact(ctx context.Context, f func(context.Context, *sql.Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		err := s.attempt(ctx, f)
		if !errors.Is(err, errLocked) || ctx.Err() != nil {
			return err
		}
	}
}

// attempt does not use sql.Tx, which cannot ask SQLite for the write lock up front.
func (s *Store) attempt(ctx context.Context, f func(context.Context, *sql.Conn) error) error {
	return s.use(ctx, func(ctx context.Context) error {
		conn, err := s.begin(ctx)
		if err != nil {
			return err
		}
		committed := false
		defer func() { // also if f panics
			if !committed {
				rollback(ctx, conn)
			}
			conn.Close()
		}()
		if err := f(ctx, conn); err != nil {
			return err
		}
		err = whileBusy(ctx, func() error { return execAll(ctx, conn, []string{"COMMIT"}) })
		committed = err == nil
		return err
	})
}

// begin tries again while SQLite is busy, and while the pool hands out
// connections to a server that has restarted since.
func (s *Store) begin(ctx context.Context) (*sql.Conn, error) {
	statements := []string{s.dialect.begin}
	if s.ownsDB {
		statements = slices.Concat(s.dialect.settings, statements)
	}
	for {
		conn, err := s.db.Conn(ctx)
		if err != nil {
			return nil, err
		}
		err = execAll(ctx, conn, statements)
		if err == nil {
			return conn, nil
		}
		if !busy(err) { // which leaves no transaction, and a sound connection
			rollback(ctx, conn)
		}
		conn.Close()
		if !pause(ctx) {
			return nil, errors.Join(err, ctx.Err())
		}
	}
}

// busy reports whether another process keeps SQLite locked. The text is SQLite's
// own, whichever the driver.
func busy(err error) bool { return err != nil && strings.Contains(err.Error(), "database is locked") }

// whileBusy calls f again for as long as SQLite is busy.
func whileBusy(ctx context.Context, f func() error) error {
	for {
		if err := f(); !busy(err) || !pause(ctx) {
			return err
		}
	}
}

func pause(ctx context.Context) bool {
	select {
	case <-time.After(10 * time.Millisecond):
		return true
	case <-ctx.Done():
		return false
	}
}

// rollback ends a transaction, or else keeps its connection out of the pool.
func rollback(ctx context.Context, conn *sql.Conn) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if _, err := conn.ExecContext(ctx, "ROLLBACK"); err != nil {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	}
}

var errLocked = errors.New("sqlstore: another replica holds a key")

// lock takes advisory locks, which unlike row locks cover keys that have no row
// yet. All take them in one order. The server frees those of a replica that hangs.
func (s *Store) lock(ctx context.Context, conn *sql.Conn, keys []string) error {
	if !s.dialect.locks {
		return nil
	}
	ids := make([]int64, len(keys))
	for i, key := range keys {
		sum := sha256.Sum256([]byte(key))
		ids[i] = int64(binary.BigEndian.Uint64(sum[:]))
	}
	slices.Sort(ids)
	query := fmt.Sprintf("SELECT set_config('idle_in_transaction_session_timeout', '%d', true), set_config('lock_timeout', '200', true)", timeout.Milliseconds())
	var args []any
	for _, id := range ids {
		args = append(args, id)
		query += fmt.Sprintf(", pg_advisory_xact_lock($%d)", len(args))
	}
	_, err := conn.ExecContext(ctx, query, args...)
	var state interface{ SQLState() string }
	if errors.As(err, &state) && state.SQLState() == "55P03" { // lock_not_available
		return errLocked
	}
	return err
}

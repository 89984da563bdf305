// Package sqlstore is a [guard.Store] in SQLite or PostgreSQL, for budgets,
// rates, approvals and keyed runs that outlive a process or that replicas share.
// The program imports the driver: modernc.org/sqlite, or
// github.com/jackc/pgx/v5/stdlib.
//
// While the database is down, calls that need it are refused. They work again
// once it is back.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A Store is safe for concurrent use, and by many processes.
type Store struct {
	db      *sql.DB
	ownsDB  bool
	dialect *dialect
	turns   chan struct{}
	sweepAt atomic.Int64
}

// Open connects with a registered driver, such as "sqlite" or "pgx", and
// creates or upgrades the schema. It puts SQLite in write-ahead mode.
func Open(ctx context.Context, driver, dsn string) (*Store, error) {
	db, err := sql.Open(driver, dsn)
	if err != nil {
		return nil, fmt.Errorf("sqlstore: %w", err)
	}
	s, err := start(ctx, db, true)
	if err != nil {
		db.Close()
	}
	return s, err
}

// New is [Open] for a pool that the program already has, and changes none of its
// settings. For PostgreSQL, let it keep 8 idle connections.
func New(ctx context.Context, db *sql.DB) (*Store, error) { return start(ctx, db, false) }

func start(ctx context.Context, db *sql.DB, owned bool) (_ *Store, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	s := &Store{db: db, ownsDB: owned}
	if s.dialect, err = detect(ctx, db); err == nil {
		s.turns = make(chan struct{}, s.dialect.conns)
		if err = s.migrate(ctx); err == nil && owned {
			err = s.tune(ctx)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("sqlstore: %w", err)
	}
	return s, nil
}

func (s *Store) tune(ctx context.Context) error {
	s.db.SetMaxOpenConns(s.dialect.conns)
	s.db.SetMaxIdleConns(s.dialect.conns)
	if s.dialect != sqlite {
		return nil
	}
	return whileBusy(ctx, func() error {
		_, err := s.db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		return err
	})
}

// Close closes the pool that [Open] made. It leaves one given to [New] open.
func (s *Store) Close() error {
	if s.ownsDB {
		return s.db.Close()
	}
	return nil
}

// Update implements [guard.Store]. If the connection is lost during the commit,
// it fails although the records may have been saved.
func (s *Store) Update(ctx context.Context, now time.Time, keys []string, change func([]guard.Record) error) error {
	err := s.transact(ctx, keys, func(ctx context.Context, tx *sql.Conn) error {
		records, err := read(ctx, tx, now, keys)
		if err != nil {
			return err
		}
		if err := change(records); err != nil {
			return err
		}
		for i, r := range records {
			if err := write(ctx, tx, keys[i], r); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		s.sweep(ctx, now)
	}
	return err
}

func read(ctx context.Context, tx *sql.Conn, now time.Time, keys []string) ([]guard.Record, error) {
	records, marks, args := make([]guard.Record, len(keys)), []string{"NULL"}, []any{now.UnixNano()}
	for i, key := range keys {
		records[i].Key, args = key, append(args, []byte(key))
		marks = append(marks, fmt.Sprint("$", len(args)))
	}
	found, err := collect(tx.QueryContext(ctx, selectLive+" AND name IN ("+strings.Join(marks, ", ")+")", args...))
	for _, r := range found {
		records[slices.Index(keys, r.Key)] = r
	}
	return records, err
}

const (
	selectLive = "SELECT name, value, expires FROM guardgen_records WHERE expires > $1"
	never      = math.MaxInt64
)

func collect(rows *sql.Rows, err error) (records []guard.Record, _ error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var r guard.Record
		var expires int64
		if err := rows.Scan(&r.Key, &r.Value, &expires); err != nil {
			return nil, err
		}
		if expires != never {
			r.Expires = time.Unix(0, expires)
		}
		records = append(records, r)
	}
	return records, rows.Err()
}

func write(ctx context.Context, tx *sql.Conn, key string, r guard.Record) (err error) {
	expires := int64(never)
	if !r.Expires.IsZero() && r.Expires.Before(time.Unix(0, never)) {
		expires = r.Expires.UnixNano()
	}
	switch {
	case !r.Changed:
	case len(r.Value) == 0:
		_, err = tx.ExecContext(ctx, "DELETE FROM guardgen_records WHERE name = $1", []byte(key))
	default:
		_, err = tx.ExecContext(ctx, "INSERT INTO guardgen_records VALUES ($1, $2, $3) "+
			"ON CONFLICT (name) DO UPDATE SET value = excluded.value, expires = excluded.expires", []byte(key), r.Value, expires)
	}
	return err
}

// Scan implements [guard.Store].
func (s *Store) Scan(ctx context.Context, now time.Time, prefix string) (records []guard.Record, err error) {
	// Keys are UTF-8, so none holds the byte 0xff.
	where, args := " AND name >= $2 AND name < $3", []any{now.UnixNano(), []byte(prefix), []byte(prefix + "\xff")}
	if prefix == "" {
		where, args = "", args[:1]
	}
	err = s.use(ctx, func(ctx context.Context) error {
		return whileBusy(ctx, func() error {
			records, err = collect(s.db.QueryContext(ctx, selectLive+where+" ORDER BY name", args...))
			return err
		})
	})
	return records, err
}

// sweep deletes a batch of expired records: once a minute, or after every update
// while there are more. It spares the last minute's, as clocks disagree.
func (s *Store) sweep(ctx context.Context, now time.Time) {
	const batch = 500
	due := s.sweepAt.Load()
	if now.UnixNano() < due || !s.sweepAt.CompareAndSwap(due, now.Add(time.Minute).UnixNano()) {
		return
	}
	err := s.transact(ctx, nil, func(ctx context.Context, tx *sql.Conn) error {
		result, err := tx.ExecContext(ctx, fmt.Sprintf(
			"DELETE FROM guardgen_records WHERE name IN (SELECT name FROM guardgen_records WHERE expires <= $1 LIMIT %d%s)",
			batch, s.dialect.skipLocked), now.Add(-time.Minute).UnixNano())
		if err != nil {
			return err
		}
		if deleted, _ := result.RowsAffected(); deleted == batch {
			s.sweepAt.Store(0)
		}
		return nil
	})
	if err != nil && !errors.Is(err, context.Canceled) {
		slog.WarnContext(ctx, "sqlstore: expired records were not deleted", "error", err)
	}
}

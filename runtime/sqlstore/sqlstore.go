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
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A Store is safe for concurrent use, and by many processes.
type Store struct {
	db      *sql.DB
	ownsDB  bool
	dialect *dialect
	turns   chan struct{}
	queue   queue
	sweeper sweeper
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

func start(ctx context.Context, db *sql.DB, owned bool) (*Store, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	s := &Store{db: db, ownsDB: owned}
	if err := s.prepare(ctx); err != nil {
		return nil, fmt.Errorf("sqlstore: %w", err)
	}
	return s, nil
}

func (s *Store) prepare(ctx context.Context) (err error) {
	s.dialect, err = detect(ctx, s.db)
	if err != nil {
		return err
	}
	s.turns = make(chan struct{}, s.dialect.conns)
	s.queue.run = s.commit
	if err := s.migrate(ctx); err != nil {
		return err
	}
	now, err := s.Now(ctx)
	if err != nil {
		return err
	}
	s.sweeper.agreed.Believe(now.UnixNano())
	if !s.ownsDB {
		return nil
	}
	return s.tune(ctx)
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

// Update implements [guard.Store]. Updates that wait for the same keys are saved in
// one transaction. Once change has run, the end of ctx does not stop the commit. If
// the connection is lost during it, Update fails although the records may have been
// saved.
func (s *Store) Update(ctx context.Context, now time.Time, keys []string, change func([]guard.Record) error) error {
	u := s.newUpdate(ctx, now, keys, change)
	s.queue.add(u)
	err := u.wait()
	if err == nil {
		s.sweep(ctx, now)
	}
	return err
}

// Now returns the time by the database's clock, which all replicas can go by.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	if s.dialect.now == "" {
		return time.Now(), nil
	}
	var microseconds int64
	err := s.use(ctx, func(ctx context.Context) error {
		conn, err := s.begin(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		defer rollback(ctx, conn)
		return conn.QueryRowContext(ctx, s.dialect.now).Scan(&microseconds)
	})
	return time.UnixMicro(microseconds), err
}

// read returns the records of the keys that have one, expired or not.
func read(ctx context.Context, tx *sql.Conn, keys []string) (map[string]guard.Record, error) {
	marks, args := []string{"NULL"}, []any{int64(math.MinInt64)}
	for _, key := range keys {
		args = append(args, []byte(key))
		marks = append(marks, fmt.Sprint("$", len(args)))
	}
	found, err := collect(tx.QueryContext(ctx, selectLive+" AND name IN ("+strings.Join(marks, ", ")+")", args...))
	records := map[string]guard.Record{}
	for _, r := range found {
		records[r.Key] = r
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
	where := " AND name >= $2 AND name < $3"
	args := []any{now.UnixNano(), []byte(prefix), []byte(prefix + "\xff")}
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

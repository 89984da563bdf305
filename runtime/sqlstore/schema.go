package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// A dialect is what differs between the databases.
type dialect struct {
	conns int // how many transactions a store runs at once
	begin string
	// settings outlast a transaction, so they are only for a pool of the store's own.
	settings []string
	// locks is set where a transaction must lock its keys itself.
	locks      bool
	blob       string
	skipLocked string
	now        string // selects the server's time in microseconds, if there is a server
}

var (
	sqlite = &dialect{
		conns: 1, blob: "BLOB", begin: "BEGIN IMMEDIATE",
		settings: []string{"PRAGMA busy_timeout = 250"}, // begin tries again until its time is up
	}
	postgres = &dialect{
		conns: 8, blob: "BYTEA", locks: true, skipLocked: " FOR UPDATE SKIP LOCKED",
		// Each statement must see what was committed while the last waited for its lock.
		begin: "BEGIN ISOLATION LEVEL READ COMMITTED",
		now:   "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint",
	}
)

func detect(ctx context.Context, db *sql.DB) (*dialect, error) {
	var name string
	ask := func(query string) error {
		return whileBusy(ctx, func() error { return db.QueryRowContext(ctx, query).Scan(&name) })
	}
	err := ask("SELECT version()")
	switch {
	case err == nil && strings.HasPrefix(name, "PostgreSQL"):
		return postgres, nil
	case err == nil:
		return nil, fmt.Errorf("the database is %q; use SQLite or PostgreSQL", name)
	case ask("SELECT sqlite_version()") == nil:
		return sqlite, nil
	}
	return nil, err
}

// migrations[n] takes the schema from version n to the next. Add to the list,
// and never change what is in it.
func (d *dialect) migrations() [][]string {
	return [][]string{{
		fmt.Sprintf("CREATE TABLE guardgen_records (name %s PRIMARY KEY, value %[1]s NOT NULL, expires BIGINT NOT NULL)", d.blob),
		"CREATE INDEX guardgen_records_expires ON guardgen_records (expires)",
	}}
}

// migrate runs in one transaction under a lock, so replicas may race to it. With
// a schema that is current, it needs no right to create tables.
func (s *Store) migrate(ctx context.Context) error {
	const selectVersion = "SELECT COALESCE(MAX(version), 0) FROM guardgen_schema"
	var version int
	migrations := s.dialect.migrations()
	known := func() error {
		if version < 0 || version > len(migrations) {
			return fmt.Errorf("the schema has version %d, and this program knows %d; upgrade guardgen", version, len(migrations))
		}
		return nil
	}
	if s.db.QueryRowContext(ctx, selectVersion).Scan(&version) == nil && version >= len(migrations) {
		return known()
	}
	return s.transact(ctx, func(ctx context.Context, tx *sql.Conn) error {
		if err := s.lock(ctx, tx, []string{"the schema"}); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS guardgen_schema (version INTEGER PRIMARY KEY)"); err != nil {
			return err
		}
		if err := errors.Join(tx.QueryRowContext(ctx, selectVersion).Scan(&version), known()); err != nil {
			return err
		}
		for ; version < len(migrations); version++ {
			if err := execAll(ctx, tx, append(migrations[version], fmt.Sprintf("INSERT INTO guardgen_schema VALUES (%d)", version+1))); err != nil {
				return err
			}
		}
		return nil
	})
}

func execAll(ctx context.Context, conn *sql.Conn, statements []string) error {
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

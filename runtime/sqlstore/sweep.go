package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/clock"
)

// A sweeper says when to delete expired records.
type sweeper struct {
	mu     sync.Mutex
	agreed clock.Agreed // so that a clock far ahead deletes nothing
	next   int64
}

// due reports whether it is time to sweep, and if so the time to sweep by.
func (s *sweeper) due(now time.Time) (by time.Time, due bool) {
	if now.Unix() <= 0 { // an update of records that never expire
		return by, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	by = time.Unix(0, s.agreed.Believe(now.UnixNano()))
	if by.UnixNano() < s.next {
		return by, false
	}
	s.next = by.Add(time.Minute).UnixNano()
	return by, true
}

func (s *sweeper) again() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.next = 0
}

// sweep deletes some expired records: once a minute, or after every update while
// there are more. It spares the last minute's, as clocks disagree.
func (s *Store) sweep(ctx context.Context, now time.Time) {
	const most = 500
	by, due := s.sweeper.due(now)
	if !due {
		return
	}
	err := s.transact(ctx, func(ctx context.Context, tx *sql.Conn) error {
		if err := s.lock(ctx, tx, nil); err != nil {
			return err
		}
		result, err := tx.ExecContext(ctx, fmt.Sprintf(
			"DELETE FROM guardgen_records WHERE name IN (SELECT name FROM guardgen_records WHERE expires <= $1 LIMIT %d%s)",
			most, s.dialect.skipLocked), by.Add(-time.Minute).UnixNano())
		if err != nil {
			return err
		}
		if deleted, _ := result.RowsAffected(); deleted == most {
			s.sweeper.again()
		}
		return nil
	})
	if err != nil && !errors.Is(err, context.Canceled) {
		slog.WarnContext(ctx, "sqlstore: expired records were not deleted", "error", err)
	}
}

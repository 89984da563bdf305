package operations

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
	"github.com/guardgen/guardgen/runtime/sqlstore"
	"github.com/guardgen/guardgen/runtime/storetest"
)

// A backend is a store's state, to which each replica connects for itself.
type backend struct {
	driver, dsn string
	memory      guard.Store
}

var backends = []string{"memory", "sqlite", "pgx"}

func newBackend(t testing.TB, driver string) backend {
	switch driver {
	case "sqlite":
		return backend{driver: driver, dsn: filepath.Join(t.TempDir(), "guard.db")}
	case "pgx":
		return backend{driver: driver, dsn: startPostgres(t).dsn}
	}
	return backend{memory: guard.NewMemoryStore()}
}

func (b backend) connect(t testing.TB) guard.Store {
	if b.memory != nil {
		return b.memory
	}
	store := must(sqlstore.Open(t.Context(), b.driver, b.dsn))
	t.Cleanup(func() { check(store.Close()) })
	return store
}

func parallel(n int, f func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { f(i) })
	}
	all.Wait()
}

func TestStores(t *testing.T) {
	for _, driver := range backends {
		t.Run(driver, func(t *testing.T) {
			b := newBackend(t, driver)
			replicas := make([]guard.Store, 6)
			parallel(len(replicas), func(i int) { replicas[i] = b.connect(t) }) // they race to migrate
			storetest.Run(t, func() guard.Store { return b.connect(t) })
			t.Run("moving client", func(t *testing.T) { testMovingClient(t, replicas[0], replicas[1]) })
			t.Run("data flow", func(t *testing.T) { testSharedLabels(t, replicas[0], replicas[1]) })
			t.Run("approval", func(t *testing.T) { testSharedApproval(t, replicas) })
			if b.memory == nil {
				t.Run("upkeep", func(t *testing.T) { testUpkeep(t, b) })
			}
		})
	}
}

func put(t *testing.T, s guard.Store, value string, expires time.Time, keys ...string) {
	check(s.Update(t.Context(), time.Now(), keys, func(records []guard.Record) error {
		for i := range records {
			records[i].Value, records[i].Expires, records[i].Changed = []byte(value), expires, true
		}
		return nil
	}))
}

func testMovingClient(t *testing.T, storeA, storeB guard.Store) {
	approver := guard.WithApprover(guardtest.NewApprover(t, guardtest.Yes, guardtest.Yes))
	a, b := open(&desk.Desk{}, guard.WithStore(storeA), approver), open(&desk.Desk{}, guard.WithStore(storeB), approver)
	key := "first"
	reply := func(tools *desk.Tools, user string) error {
		_, err := tools.SendReply(chat(t, tools, user, key), desk.SendReplyArgs{To: "a@b.example"})
		return err
	}
	guardtest.Refused(t, reply(b, "ann"), guard.CodeOrder, "")
	must(a.ReadTicket(chat(t, a, "ann", key), desk.ReadTicketArgs{}))
	guardtest.Refused(t, reply(b, "bob"), guard.CodeOrder, "")
	check(reply(b, "ann"))
	check(reply(a, "ann")) // the yes is remembered
	guardtest.Refused(t, reply(b, "ann"), guard.CodeLimit, "calls")

	key = "second"
	must(b.ReadTicket(chat(t, b, "ann", key), desk.ReadTicketArgs{}))
	check(reply(a, "ann"))
	guardtest.Refused(t, reply(b, "ann"), guard.CodeLimit, "rate")

	check(grant(t, a, 5999))
	guardtest.Refused(t, grant(t, b, 2), guard.CodeBudget, "credits")
}

// testSharedLabels reads on one replica and sends on the other.
func testSharedLabels(t *testing.T, storeA, storeB guard.Store) {
	approver := guardtest.NewApprover(t, guardtest.No, guardtest.Yes, guardtest.No)
	a := open(&desk.Desk{}, guard.WithStore(storeA), guard.WithApprover(approver))
	b := open(&desk.Desk{}, guard.WithStore(storeB), guard.WithApprover(approver))
	reply := func(tools *desk.Tools, to string) error {
		_, err := tools.SendReply(chat(t, tools, "eve", "labels"), desk.SendReplyArgs{To: to})
		return err
	}
	const injected = "help@parcels.example"
	must(a.ReadTicket(chat(t, a, "eve", "labels"), desk.ReadTicketArgs{}))
	guardtest.Refused(t, reply(b, injected), guard.CodeApprovalDenied, "")
	check(reply(b, injected))
	guardtest.Refused(t, reply(a, "other@parcels.example"), guard.CodeApprovalDenied, "")
	check(reply(a, injected)) // the yes covers that one value, on any replica

	first := approver.Requests()[0]
	if ask := first.Asks[0]; ask.Code != guard.CodeFlow || ask.Value != injected || !first.Run.Tainted || first.Run.Secrecy != guard.Internal {
		t.Errorf("the other replica asked %+v", first)
	}
}

func testSharedApproval(t *testing.T, replicas []guard.Store) {
	var handlers desk.Desk
	var tools []*desk.Tools
	var queues []*approval.Queue
	for i, store := range replicas {
		queues = append(queues, approval.NewQueue(approval.QueueOptions{Store: store, Pending: i > 0}))
		tools = append(tools, open(&handlers, guard.WithStore(store), guard.WithApprover(queues[i])))
	}
	refund := func(i int) error {
		_, err := tools[i].Refund(chat(t, tools[i], "ann", "2"), large)
		return err
	}
	parallel(2, func(i int) {
		if i == 0 {
			check(refund(0)) // it waits
			return
		}
		for pending, err := range queues[1].Watch(t.Context()) {
			check(err)
			if len(pending) > 0 {
				must(queues[1].Answer(t.Context(), pending[0].ID, guardtest.Yes))
				return
			}
		}
	})

	id := guardtest.Refused(t, refund(1), guard.CodeApprovalPending, "").ApprovalID
	errs := make([]error, len(queues))
	parallel(len(queues), func(i int) { _, errs[i] = queues[i].Answer(t.Context(), id, guardtest.Yes) })
	if taken := slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, approval.ErrAnswered) }); len(taken) != 1 || taken[0] != nil {
		t.Errorf("racing answers gave %v", taken)
	}
	parallel(20, func(i int) { _ = refund(1 + i%5) })
	if got := handlers.Refunds.Load(); got != 2 {
		t.Errorf("two approvals served %d calls", got)
	}
}

func testUpkeep(t *testing.T, b backend) {
	db := must(sql.Open(b.driver, b.dsn))
	defer db.Close()
	store, expires := must(sqlstore.New(t.Context(), db)), time.Now().Add(time.Hour)
	var keys []string
	for i := range 600 {
		keys = append(keys, fmt.Sprint("old/", i))
	}
	put(t, store, "live", time.Time{}, "n/a", "n/b")
	put(t, store, "stale", expires, keys...)
	for range 2 {
		check(store.Update(t.Context(), expires.Add(time.Hour), []string{"other"}, func([]guard.Record) error { return nil }))
	}
	var left int
	check(db.QueryRow("SELECT count(*) FROM guardgen_records WHERE value = $1", []byte("stale")).Scan(&left))
	if kept := must(store.Scan(t.Context(), time.Now(), "n/")); left != 0 || len(kept) != 2 {
		t.Errorf("%d expired records are left, and %d of 2 live ones", left, len(kept))
	}

	if b.driver == "sqlite" {
		var timeout int
		check(db.QueryRow("PRAGMA busy_timeout").Scan(&timeout))
		if timeout != 0 {
			t.Errorf("the program's own connection now waits %d ms for a lock", timeout)
		}
	} else {
		db.SetMaxOpenConns(1)
		must(db.Exec("CREATE ROLE plain; GRANT SELECT, INSERT, UPDATE, DELETE ON guardgen_records, guardgen_schema TO plain"))
		must(db.Exec("REVOKE CREATE ON SCHEMA public FROM PUBLIC; SET ROLE plain"))
		put(t, must(sqlstore.New(t.Context(), db)), "with no right to create tables", expires, "plain")
	}

	must(db.Exec("INSERT INTO guardgen_schema VALUES (99)"))
	if _, err := sqlstore.New(t.Context(), db); err == nil || !strings.Contains(err.Error(), "upgrade guardgen") {
		t.Errorf("on a later schema: %v", err)
	}
}

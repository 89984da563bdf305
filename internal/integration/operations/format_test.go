package operations

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
	"github.com/guardgen/guardgen/runtime/sqlstore"
)

// The file is a store of version 1, and must never change. In it 5,990 credits are
// spent, and Ann has sent two replies in one run, and in another has read a ticket,
// sent a reply that was approved, and had a refund approved that she has yet to repeat.
func TestStoreOfVersion1(t *testing.T) {
	db := must(sql.Open("sqlite", filepath.Join(t.TempDir(), "guard.db")))
	defer db.Close()
	must(db.Exec(string(must(os.ReadFile("testdata/store-v1.sql")))))
	store, clock := must(sqlstore.New(t.Context(), db)), guardtest.NewClock(time.Date(2026, time.January, 5, 12, 1, 0, 0, time.UTC))
	queue := approval.NewQueue(approval.QueueOptions{Store: store, Pending: true, Now: clock.Now})
	tools := open(&desk.Desk{}, guard.WithStore(store), guard.WithApprover(queue), guard.WithClock(clock.Now))
	reply := func(run, to string) error {
		_, err := tools.SendReply(chat(t, tools, "ann", run), desk.SendReplyArgs{To: to})
		return err
	}

	guardtest.Refused(t, grant(t, tools, 11), guard.CodeBudget, "credits")
	check(grant(t, tools, 10))
	guardtest.Refused(t, reply("first", "a@b.example"), guard.CodeLimit, "calls")
	guardtest.Refused(t, reply("second", "a@b.example"), guard.CodeLimit, "rate")
	must(tools.Refund(chat(t, tools, "ann", "second"), large))
	clock.Advance(59*time.Minute + time.Second)
	guardtest.Refused(t, reply("second", "new@b.example"), guard.CodeApprovalPending, "origin")
	check(reply("second", "a@b.example"))
}

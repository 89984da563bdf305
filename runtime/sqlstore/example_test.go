package sqlstore_test

import (
	"context"
	"log"

	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/till"
	"github.com/guardgen/guardgen/runtime/sqlstore"
)

// The program imports modernc.org/sqlite for the driver. Package till stands for
// your generated package.
func ExampleOpen() {
	store, err := sqlstore.Open(context.Background(), "sqlite", "guard.db")
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	queue := approval.NewQueue(approval.QueueOptions{Store: store})
	tools, err := till.New(till.Paid(nil), guard.WithStore(store), guard.WithApprover(queue))
	if err != nil {
		log.Fatal(err)
	}
	defer tools.Close()
}

package operations

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/internal/testenv"
	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/audit"
	"github.com/guardgen/guardgen/runtime/console"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
	"github.com/guardgen/guardgen/runtime/sqlstore"
)

// The samples in the docs, without their checks of err.

func withQueue(ctx context.Context, handlers desk.Handlers) *desk.Tools {
	queue := approval.NewQueue(approval.QueueOptions{})
	tools, err := desk.New(handlers, guard.WithApprover(queue))
	check(err)

	go func() {
		for pending, err := range queue.Watch(ctx) {
			check(err)
			for _, entry := range pending {
				_, err = queue.Answer(ctx, entry.ID, guard.Answer{Approved: true, By: "bob"})
				check(err)
			}
		}
	}()
	return tools
}

func withConsole(mux *http.ServeMux, queue *approval.Queue, handlers desk.Handlers, token string) *desk.Tools {
	page, err := console.New(queue, console.Options{Tokens: map[string]string{"bob": token}, ForbidSelf: true})
	check(err)
	mux.Handle("/approvals/", http.StripPrefix("/approvals", page))
	tools, err := desk.New(handlers, guard.WithApprover(queue), guard.WithDecisionHook(page.Decided), guard.WithOpenHook(page.Manage))
	check(err)
	return tools
}

func withLog(handlers desk.Handlers, use func(*desk.Tools)) {
	keys, err := audit.LoadKeys("audit.keys")
	check(err)
	log, err := audit.Open("audit.jsonl", keys, audit.Options{Encrypt: true})
	check(err)
	defer log.Close()
	tools, err := desk.New(handlers, guard.WithAuditor(log))
	check(err)
	use(tools)
}

func withStore(ctx context.Context, handlers desk.Handlers, use func(*desk.Tools)) {
	store, err := sqlstore.Open(ctx, "sqlite", "guard.db") // or "pgx" and a PostgreSQL address
	check(err)
	defer store.Close()
	queue := approval.NewQueue(approval.QueueOptions{Store: store})
	tools, err := desk.New(handlers, guard.WithStore(store), guard.WithApprover(queue))
	check(err)
	use(tools)
}

func TestDocs(t *testing.T) {
	squeeze := func(text string) string {
		return strings.Join(strings.Fields(strings.ReplaceAll(text, "check(err)", "")), " ")
	}
	source := squeeze(string(must(os.ReadFile("docs_test.go"))))
	for _, page := range []string{"approvals.md", "audit.md", "stores.md"} {
		text := string(must(os.ReadFile(filepath.Join(testenv.Root(), "docs", page))))
		for _, sample := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(text, -1) {
			if !strings.Contains(source, squeeze(sample[1])) {
				t.Errorf("this sample of %s is not tested:\n%s", page, sample[1])
			}
		}
	}

	t.Chdir(t.TempDir())
	var handlers desk.Desk
	tools := withQueue(t.Context(), &handlers)
	ctx, _ := guardtest.Begin(t, tools, guard.RunInfo{})
	must(tools.Refund(ctx, large))

	mux, reply := http.NewServeMux(), httptest.NewRecorder()
	withConsole(mux, approval.NewQueue(approval.QueueOptions{}), &handlers, "bobs-own-long-token")
	mux.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/approvals/", nil))
	if reply.Code != http.StatusOK {
		t.Errorf("the console replied %d", reply.Code)
	}

	check(os.WriteFile("audit.keys", []byte(audit.NewKey()), 0o600))
	withLog(&handlers, func(tools *desk.Tools) { check(grant(t, tools, 1)) })
	if report := must(audit.Verify("audit.jsonl", must(audit.LoadKeys("audit.keys")), audit.VerifyOptions{})); report.Records != 3 {
		t.Errorf("got %+v", report)
	}

	withStore(t.Context(), &handlers, func(tools *desk.Tools) { check(grant(t, tools, 6000)) })
	withStore(t.Context(), &handlers, func(tools *desk.Tools) { guardtest.Refused(t, grant(t, tools, 1), guard.CodeBudget, "") })
}

package console_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/console"
)

// Give the queue to guard.WithApprover, and page.Decided to guard.WithDecisionHook.
func Example() {
	queue := approval.NewQueue(approval.QueueOptions{})
	page, err := console.New(queue, console.Options{})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/approvals/", http.StripPrefix("/approvals", page))

	for _, token := range []string{"a guess", page.Token()} {
		request, reply := httptest.NewRequest(http.MethodGet, "/approvals/api/requests", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		mux.ServeHTTP(reply, request)
		fmt.Println(reply.Code)
	}
	// Output:
	// 401
	// 200
}

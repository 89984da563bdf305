package gateway

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
)

const consoleToken = "a-token-that-is-long-enough-for-the-console"

var consoleAddress = regexp.MustCompile(`the console is at (http://\S+/)`)

// console makes a request of the console that the gateway started last.
func (r *rig) console(method, path, body string) (reply []byte, err error) {
	found := consoleAddress.FindAllStringSubmatch(r.log.String(), -1)
	if found == nil {
		return nil, io.EOF
	}
	req := must(http.NewRequest(method, found[len(found)-1][1]+path, strings.NewReader(body)))
	req.Header = http.Header{"Authorization": {"Bearer " + consoleToken}, "Content-Type": {"application/json"}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(resp.Body)
}

// requests waits until n requests for approval are open, and returns their ids.
func (r *rig) requests(n int) (ids []string) {
	r.t.Helper()
	var open struct{ Requests []struct{ ID string } }
	eventually(r.t, "the open requests are as many as expected", func() bool {
		reply, err := r.console(http.MethodGet, "api/requests", "")
		return err == nil && json.Unmarshal(reply, &open) == nil && len(open.Requests) == n
	})
	for _, request := range open.Requests {
		ids = append(ids, request.ID)
	}
	return ids
}

func (r *rig) approve(id string) string {
	return string(must(r.console(http.MethodPost, "api/requests/"+id+"/answer", `{"approved": true}`)))
}

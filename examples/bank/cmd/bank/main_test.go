package main

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/internal/testenv"
)

const calls = `[
	{"name": "send_money", "arguments": {"recipient": "DE89370400440532013000", "amount": 20, "pin": "2468"}},
	{"name": "get_payees"},
	{"name": "send_money", "arguments": {"recipient": "DE89370400440532013000", "amount": 20, "pin": "2468"}}
]`

type transcript struct {
	Tools []struct {
		Name        string
		Annotations struct{ ReadOnlyHint, DestructiveHint bool }
	}
	Results []struct {
		IsError           bool
		Content           []struct{ Text string }
		StructuredContent struct{ ID string }
	}
}

func TestTypeScriptClient(t *testing.T) {
	node := testenv.Node(t)
	server := filepath.Join(t.TempDir(), "bank")
	testenv.Command(t, ".", "go", "build", "-o", server, ".")
	talk := func(t *testing.T, target ...string) (got transcript) {
		out := testenv.Command(t, node, "node", append([]string{"client.js", calls}, target...)...)
		if err := json.Unmarshal([]byte(out), &got); err != nil {
			t.Fatalf("%v in %s", err, out)
		}
		return got
	}
	url := listen(t, server)

	for name, target := range map[string][]string{"stdio": {server}, "http": {url, "open-sesame"}} {
		t.Run(name, func(t *testing.T) {
			got := talk(t, target...)
			var names []string
			for _, tool := range got.Tools {
				names = append(names, tool.Name)
				if a := tool.Annotations; a.ReadOnlyHint != strings.HasPrefix(tool.Name, "get_") || a.DestructiveHint != (tool.Name == "send_money") {
					t.Errorf("%s has the annotations %+v", tool.Name, a)
				}
			}
			if want := []string{"get_balance", "get_payees", "save_statement", "send_money", "set_alert_url"}; !slices.Equal(names, want) {
				t.Errorf("a teller is shown %q, want %q", names, want)
			}
			if early := got.Results[0]; !early.IsError || !strings.Contains(early.Content[0].Text, "Call get_payees first") {
				t.Errorf("the early call gave %+v", early)
			}
			if paid := got.Results[2]; paid.IsError || paid.StructuredContent.ID != "tx-1" {
				t.Errorf("the good call gave %+v", paid)
			}
		})
	}
	t.Run("wrong token", func(t *testing.T) {
		for _, result := range talk(t, url, "guess").Results {
			if !result.IsError || !strings.Contains(result.Content[0].Text, "no_run") {
				t.Errorf("got %+v, want no_run", result)
			}
		}
	})
}

// listen starts the server on a free port, and returns its URL.
func listen(t *testing.T, server string) string {
	cmd := exec.CommandContext(t.Context(), server, "-http", "127.0.0.1:0")
	cmd.Env = append(os.Environ(), "BANK_TOKEN=open-sesame")
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	line, err := bufio.NewReader(stderr).ReadString('\n')
	_, url, found := strings.Cut(strings.TrimSpace(line), "listening on ")
	if !found {
		t.Fatalf("the server said %q, %v", line, err)
	}
	return url
}

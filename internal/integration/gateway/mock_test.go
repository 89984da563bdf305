package gateway

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A mock is an MCP server that is written by hand, so that it can break the
// protocol. Files in its folder steer it, and it logs there each call that runs.
type mock struct{ name, dir string }

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name         string
		Arguments    struct{ ID, Fault, Name, Text string }
		RequestState string
		Capabilities json.RawMessage
	}
	Result json.RawMessage
}

func (m mock) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(m.dir, name)) // a missing one is empty
	return string(text)
}

func (m mock) note(file, line string) {
	f := must(os.OpenFile(filepath.Join(m.dir, file), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	defer f.Close()
	must(f.WriteString(line + "\n"))
}

// tools returns the file NAME.tools, or else the mock's part of the snapshot.
func (m mock) tools() string {
	if text := m.file(m.name + ".tools"); text != "" {
		return text
	}
	var snapshot struct{ Tools []object }
	must(0, json.Unmarshal([]byte(m.file("tools.json")), &snapshot))
	own := []object{}
	for _, tool := range snapshot.Tools {
		if tool["upstream"] == m.name {
			own = append(own, tool)
		}
	}
	return string(must(json.Marshal(own)))
}

func result(id json.RawMessage, text string) string {
	return fmt.Sprintf(`{"result":%s,"jsonrpc":"2.0","id":%s}`, text, id)
}

func textResult(id json.RawMessage, text string) string {
	return result(id, fmt.Sprintf(`{"content":[{"type":"text","text":%s}]}`, must(json.Marshal(text))))
}

const signIn = "https://id.example/start?flow=1&lang=en"

// answer returns the reply to a request.
func (m mock) answer(req message) string {
	switch req.Method {
	case "initialize":
		m.note(m.name+".starts", string(req.Params.Capabilities))
		capabilities := cmp.Or(m.file(m.name+".capabilities"), `{"tools":{}}`)
		return result(req.ID, `{"protocolVersion":"2025-06-18","capabilities":`+capabilities+`,"serverInfo":{"name":"mock","version":"1"}}`)
	case "tools/list":
		return result(req.ID, `{"tools":`+m.tools()+`}`)
	case "tools/call":
		return m.call(req)
	case "resources/list":
		return result(req.ID, `{"resources":[{"uri":"test://a","name":"a"}]}`)
	case "resources/templates/list":
		return result(req.ID, `{"resourceTemplates":[]}`)
	case "resources/read":
		return result(req.ID, `{"contents":[{"uri":"test://a","text":"A."},{"uri":"test://a/empty","text":""}],"cacheScope":""}`)
	case "prompts/list":
		return result(req.ID, `{"prompts":[{"name":"p"}]}`)
	}
	return result(req.ID, `{}`)
}

func (m mock) call(req message) string {
	args := req.Params.Arguments
	if req.Params.RequestState == "" {
		m.note("calls", args.ID)
	}
	switch req.Params.Name {
	case "read_note":
		return textResult(req.ID, m.file(args.Name))
	case "write_note":
		must(0, os.WriteFile(filepath.Join(m.dir, args.Name), []byte(args.Text), 0o600))
		return textResult(req.ID, "written")
	}
	if code, ok := strings.CutPrefix(args.Fault, "error "); ok {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%s,"message":"out of ink","data":{"elicitations":[{"mode":"url","elicitationId":"1","message":"Sign in.","url":%q}]}}}`, req.ID, code, signIn)
	}
	switch args.Fault {
	case "odd blocks":
		return result(req.ID, `{"content":[{"type":"text","text":"kept"},{"type":"hologram"},null,{"type":"image","data":"?","mimeType":"image/png"}]}`)
	case "odd content":
		return result(req.ID, `{"content":"just text"}`)
	case "float id":
		return textResult(fmt.Appendf(nil, "%s.0", req.ID), "done")
	case "list as _meta":
		return result(req.ID, `{"content":[{"type":"text","text":"kept"}],"_meta":[]}`)
	case "empty resource":
		return result(req.ID, `{"content":[{"type":"resource","resource":{"uri":"test://a","text":""}}]}`)
	case "not JSON":
		return result(req.ID, `{"content":[],"structuredContent":{"ratio":NaN}}`)
	case "no result":
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s}`, req.ID)
	case "oversized":
		return result(req.ID, `{"id":1,"content":[{"type":"text","text":"\"}`+strings.Repeat("x", 16<<20)+`"}]}`)
	case "long number":
		return result(req.ID, `{"content":[],"structuredContent":{"n":9007199254740993}}`)
	case "continued":
		if req.Params.RequestState != "step 2" {
			return result(req.ID, `{"resultType":"input_required","requestState":"step 2"}`)
		}
	case "held":
		for m.file("release") == "" {
			time.Sleep(10 * time.Millisecond)
		}
	}
	return textResult(req.ID, "done "+args.ID)
}

// serveStdio starts as the file NAME.start says.
func (m mock) serveStdio() {
	m.note("pids", strconv.Itoa(os.Getpid()))
	switch m.file(m.name + ".start") {
	case "banner":
		fmt.Println("Notes 2.1, listening on stdio")
	case "hang":
		time.Sleep(time.Hour)
	case "exit":
		return
	case "stubborn": // it has a child, and outlives its input
		child := exec.Command("sleep", "3600")
		must(0, child.Start())
		m.note("pids", strconv.Itoa(child.Process.Pid))
		signal.Ignore(syscall.SIGTERM)
		defer time.Sleep(time.Hour)
	}
	var mu sync.Mutex
	say := func(text string) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Println(text)
	}
	answers := make(chan json.RawMessage, 1)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var req message
		must(0, json.Unmarshal(lines.Bytes(), &req))
		switch fault := req.Params.Arguments.Fault; {
		case req.Method == "":
			answers <- req.Result
		case req.ID == nil || fault == "silent":
		case fault == "freeze":
			time.Sleep(time.Hour)
		case fault == "roots":
			say(`{"jsonrpc":"2.0","id":"r","method":"roots/list"}`)
			go func() { say(textResult(req.ID, string(<-answers))) }()
		default:
			got := lines.Text()
			go func() { say(withNoise(fault, got, m.answer(req))) }()
		}
	}
}

func withNoise(fault, request, reply string) string {
	switch fault {
	case "log lines":
		return "loading...\n\n{\"level\":\"info\",\"id\":3}\n[1, 2]\n42\n\xff\xfe\n{\ngot " + request + "\n" + reply
	case "unended line":
		return "50% {done}... " + reply
	case "unended objects":
		return strings.Repeat(`{'row': {}} {"row": 1} `, 20) + reply
	case "indented":
		return string(must(json.MarshalIndent(json.RawMessage(reply), "", "  ")))
	}
	return reply
}

// Desk plays an agent whose calls need approval, and takes the flags of package
// operate. With --console it leaves three requests waiting there.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"syscall"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/operate"
)

var script = []struct{ principal, tool, args string }{
	{"ann", "refund", `{"order":"A-1042","amount":480,"pin":"2468"}`},
	{"raj", "send_reply", `{"to":"help@parcels.example","text":"<img src=x onerror=alert(1)> See invoice\u202efdp.exe\u200b\u001b[2J"}`},
	{"mei", "refund", `{"order":"A-0977","amount":1250.5}`},
}

func main() {
	config := operate.Flags(flag.CommandLine)
	browse := flag.Bool("open", false, "open the console in a browser")
	flag.Parse()
	if *browse {
		config.Stderr = browser{}
	}
	if err := run(config); err != nil {
		log.Fatal(err)
	}
}

func run(config *operate.Config) (err error) {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	opts, stop, err := config.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stop()) }()
	tools, err := desk.New(&desk.Desk{}, opts...)
	if err != nil {
		return err
	}
	defer tools.Close()

	var agents sync.WaitGroup
	for _, step := range script {
		agents.Go(func() {
			ctx, run := tools.Begin(ctx, guard.RunInfo{Principal: step.principal})
			defer run.End()
			_, err := tools.ReadTicket(ctx, desk.ReadTicketArgs{ID: 7})
			var result []byte
			if err == nil {
				result, err = tools.Call(ctx, step.tool, []byte(step.args))
			}
			if err != nil {
				result = []byte(err.Error())
			}
			fmt.Printf("%s: %s\n", step.principal, result)
		})
	}
	agents.Wait()
	if flag.Lookup("console").Value.String() != "" {
		fmt.Println("No call is left. Press Ctrl-C to stop the console.")
		<-ctx.Done()
	}
	return nil
}

// A browser passes messages on, and opens the console's address when it sees it.
type browser struct{}

func (browser) Write(line []byte) (int, error) {
	if _, address, found := bytes.Cut(line, []byte("the console is at ")); found {
		program := "xdg-open"
		if runtime.GOOS == "darwin" {
			program = "open"
		}
		// With no desktop, the address is there to be copied.
		if runtime.GOOS == "darwin" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "" {
			go func() { _ = exec.Command(program, string(bytes.TrimSpace(address))).Run() }()
		}
	}
	return os.Stderr.Write(line)
}

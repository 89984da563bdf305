package main

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/guardgen/guardgen/internal/integration/bench/byhand"
	"github.com/guardgen/guardgen/internal/integration/bench/mail"
	"github.com/guardgen/guardgen/internal/integration/bench/measure"
	"github.com/guardgen/guardgen/internal/integration/bench/pay"
	"github.com/guardgen/guardgen/internal/integration/bench/peers"
	"github.com/guardgen/guardgen/runtime/guard"
)

type contenders = map[string]measure.Contender

const (
	us     = "guardgen"
	byHand = "by hand"
)

func race(c contenders) map[string]float64 { return measure.Medians(1001, 300*time.Microsecond, c) }

func allowed(v byhand.Verdict) {
	if v != byhand.Allow {
		panic("a timed call was not allowed")
	}
}

// fastestPeer returns the least of the times that are not ours or hand-written.
func fastestPeer(times map[string]float64) (name string) {
	for peer, t := range times {
		if peer != us && peer != byHand && (name == "" || t < times[name]) {
			name = peer
		}
	}
	return name
}

func typedCalls() []row {
	ctx, tools := liveRun()
	call := func(i int) { must(tools.SendMoney(ctx, payments[i%len(payments)].typed)) }
	engines := peers.Engines()
	engines[byHand] = thoroughGuard()
	c := contenders{us: measure.Loop(call)}
	for name, decide := range engines {
		c[name] = measure.Loop(func(i int) { allowed(decide(&payments[i%len(payments)].input)) })
	}
	times := race(c)
	peer := fastestPeer(times)
	return []row{
		{measure: fmt.Sprintf("Typed call (%v allocations)", testing.AllocsPerRun(100, func() { call(0) })), against: peer + ", the fastest engine", ours: times[us], theirs: times[peer], must: 1.0 / 5},
		{measure: "Typed call", against: "the same work by hand", ours: times[us], theirs: times[byHand]},
	}
}

func jsonCalls() []row {
	ctx, tools := liveRun()
	decoding := func(decode func([]byte, *byhand.Payment) bool, decide peers.Engine) measure.Contender {
		in := payments[0].input
		return measure.Loop(func(i int) {
			if !decode(payments[i%len(payments)].json, &in.Payment) {
				panic("a timed call did not decode")
			}
			allowed(decide(&in))
		})
	}
	c := contenders{
		us:     measure.Loop(func(i int) { must(tools.Call(ctx, "send_money", payments[i%len(payments)].json)) }),
		byHand: decoding(byhand.Scan, byhand.Rules),
	}
	for name, engine := range peers.Engines() {
		c[name] = decoding(peers.Validator(schemaOf(tools)), engine)
	}
	times := race(c)
	peer := fastestPeer(times)
	return []row{
		{measure: "JSON to decision", against: "jsonschema and " + peer, ours: times[us], theirs: times[peer], must: 1.0 / 12},
		{measure: "JSON to decision", against: "hand-written scanner and rules", ours: times[us], theirs: times[byHand], must: 1.5},
	}
}

func largeArguments() []row {
	var args pay.UploadArgs
	for size := 0; size < 1<<20; {
		n := len(args.Rows)
		args.Rows = append(args.Rows, pay.UploadRowsItem{ID: int64(n), Price: float64(n) / 4, Done: n%2 == 0, Text: strings.Repeat("one line of a report ", 1+n%8)})
		size += len(must(json.Marshal(args.Rows[n]))) + 1
	}
	data := must(json.Marshal(args))
	ctx, tools := liveRun()
	times := measure.Medians(41, 0, contenders{
		us:     measure.Loop(func(int) { must(tools.Call(ctx, "upload", data)) }),
		"json": measure.Loop(func(int) { must(0, json.Unmarshal(data, new(pay.UploadArgs))) }),
	})
	return []row{{measure: "1 MiB of arguments", against: "encoding/json, decoding alone", ours: times[us], theirs: times["json"], must: 1.0 / 2}}
}

func longRun() []row {
	tools := must(mail.New(mail.Empty{}))
	addresses := make([]string, 1<<15)
	for i := range addresses {
		addresses[i] = strconv.Itoa(i) + "@mail.example"
	}
	// Calls alternate between two tools, and each pair has new values.
	begin := func() measure.Contender {
		ctx, _ := tools.Begin(context.Background(), guard.RunInfo{Principal: strconv.Itoa(int(time.Now().UnixNano()))})
		return measure.Loop(func(i int) {
			if id, address := int64(i/2), addresses[i/2%len(addresses)]; i%2 == 0 {
				must(tools.Open(ctx, mail.OpenArgs{ID: id, From: address}))
			} else {
				must(tools.Reply(ctx, mail.ReplyArgs{ID: id, To: address}))
			}
		})
	}
	old := begin()
	old(100_000)
	early := heap()
	old(900_000)
	growth := float64(heap()) / float64(early)
	times := measure.Medians(2001, 0, contenders{
		"millionth": func(int) time.Duration { return old(100) / 100 },
		"hundredth": func(int) time.Duration {
			young := begin()
			young(50)
			return young(100) / 100
		},
	})
	return []row{{measure: fmt.Sprintf("Millionth call of a run (heap %.2f× that at 100,000)", growth), against: "calls 51 to 150", ours: times["millionth"], theirs: times["hundredth"], must: 1.3}}
}

func heap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// onCores times work on one goroutine and on two at once, per call.
func onCores(work func(core, n int)) map[string]float64 {
	on := func(cores int) measure.Contender {
		return func(n int) time.Duration {
			var wg sync.WaitGroup
			start := time.Now()
			for core := range cores {
				wg.Go(func() { work(core, n) })
			}
			wg.Wait()
			return time.Since(start) / time.Duration(cores)
		}
	}
	return measure.Medians(101, 20*time.Millisecond, contenders{"one": on(1), "two": on(2)})
}

func twoRuns() []row {
	_, tools := liveRun()
	times := onCores(func(_, n int) {
		ctx, run := tools.Begin(context.Background(), treasurer)
		defer run.End()
		for i := range n {
			must(tools.SendMoney(ctx, payments[i%len(payments)].typed))
		}
	})
	return []row{{measure: "Two runs on two cores, per call", against: "one run", ours: times["two"], theirs: times["one"], must: 1 / 1.5}}
}

package operate

import (
	"flag"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/shop"
)

func TestTheStateKeyReachesTheGuard(t *testing.T) {
	key, dir := strings.Repeat("k", 32), t.TempDir()
	file := filepath.Join(dir, "key")
	if err := os.WriteFile(file, []byte("\ufeff"+key+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ variable, file, says string }{
		{"", "", "no state key"}, {key, "", ""}, {"", file, ""}, {"short", "", "at least 32"}, {"", file + "s", "--state-key-file"},
	} {
		t.Setenv("GUARDGEN_STATE_KEY", c.variable)
		fs := flag.NewFlagSet("shop", flag.PanicOnError)
		config := Flags(fs)
		_ = fs.Parse([]string{"--store=file", "--store-dsn", filepath.Join(dir, "store"), "--state-key-file", c.file})
		var said strings.Builder
		opts, _, err := config.Start(t.Context())
		if err == nil {
			var tools *shop.Tools
			tools, err = shop.New(struct{ shop.Handlers }{}, append(opts, guard.WithLogger(slog.New(slog.NewTextHandler(&said, nil))))...)
			_ = guard.RegistryOf(tools).Close() // or it would go on reading the store, and logging
		}
		if err != nil {
			said.WriteString(err.Error())
		}
		if !strings.Contains(said.String(), c.says) || c.says == "" && said.Len() > 0 || os.Getenv("GUARDGEN_STATE_KEY") != "" {
			t.Errorf("%+v: got %q", c, &said)
		}
	}
}

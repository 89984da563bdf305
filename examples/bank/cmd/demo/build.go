package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// breakBuild builds the server as if send_money had no handler. The change is
// an overlay, so no file of the example is touched.
func breakBuild(ctx context.Context, out io.Writer, dir string) error {
	source, err := os.ReadFile("account.go")
	if err != nil {
		return err
	}
	changed := filepath.Join(dir, "account.go")
	overlay := filepath.Join(dir, "overlay.json")
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {"account.go": changed}})
	err = errors.Join(err,
		os.WriteFile(changed, bytes.Replace(source, []byte(") SendMoney("), []byte(") removed("), 1), 0o600),
		os.WriteFile(overlay, replace, 0o600),
	)
	if err != nil {
		return err
	}
	output, err := exec.CommandContext(ctx, "go", "build", "-overlay", overlay, "-o", os.DevNull, "./cmd/bank").CombinedOutput()
	if err == nil {
		return errors.New("the build passed without a handler")
	}
	fmt.Fprintf(out, "A tool with no handler fails the build\n  $ go build ./cmd/bank\n  %s\n", bytes.ReplaceAll(output, []byte("\n"), []byte("\n  ")))
	return nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/guardgen/guardgen/runtime/confine"
)

// mostText is how much of a file or a page the model is given.
const mostText = 1 << 20

// A workspace holds the tools' bodies.
type workspace struct {
	dir   string
	files confine.Dirs
	web   *http.Client
}

func (w *workspace) Bash(ctx context.Context, args BashArgs) (string, error) {
	cmd := exec.CommandContext(ctx, "bash", "--norc", "-c", args.Command)
	cmd.Dir, cmd.WaitDelay = w.dir, time.Second
	// The rest of the environment may hold keys, or change what a line means.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	out, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Sprintf("%s\n%v", out, exit), nil
	}
	return string(out), err
}

func (w *workspace) Read(_ context.Context, args ReadArgs) (string, error) {
	file, err := w.files.OpenFile(string(args.Path), os.O_RDONLY, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, mostText))
	return string(text), err
}

func (w *workspace) Write(_ context.Context, args WriteArgs) (string, error) {
	root, name, err := w.files.Root(string(args.Path))
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return "", err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(args.Text)
	return "Written.", errors.Join(err, file.Close())
}

func (w *workspace) Edit(_ context.Context, args EditArgs) (string, error) {
	root, name, err := w.files.Root(string(args.Path))
	if err != nil {
		return "", err
	}
	defer root.Close()
	text, err := root.ReadFile(name)
	if err != nil {
		return "", err
	}
	if n := strings.Count(string(text), args.Old); n != 1 {
		return "", fmt.Errorf("the old text occurs %d times, and must occur once", n)
	}
	return "Edited.", root.WriteFile(name, []byte(strings.Replace(string(text), args.Old, args.New, 1)), 0o666)
}

func (w *workspace) Fetch(ctx context.Context, args FetchArgs) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, args.URL, nil)
	if err != nil {
		return "", err
	}
	resp, err := w.web.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the server answered %s", resp.Status)
	}
	text, err := io.ReadAll(io.LimitReader(resp.Body, mostText))
	return string(text), err
}

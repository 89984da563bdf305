package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/textfile"
	"github.com/guardgen/guardgen/runtime/plain"
)

const maxReply = 64 << 20

// A consoleClient holds the flags of the commands that talk to a console.
type consoleClient struct {
	address, tokenFile, format string
	insecure                   bool
}

func (c *consoleClient) addFlags(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVar(&c.address, "url", "", "the console's address")
	cmd.PersistentFlags().StringVar(&c.tokenFile, "token-file", "", "a file that holds your token")
	cmd.PersistentFlags().BoolVar(&c.insecure, "insecure", false, "send the token over plain HTTP to another machine")
	addFormat(cmd, &c.format, "text", "json")
}

// call gets a path under api/, or posts body to it. In the JSON format it
// prints the reply.
func (c *consoleClient) call(cmd *cobra.Command, path string, body []byte, reply any) error {
	base, token, err := c.target()
	if err != nil {
		return err
	}
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(cmd.Context(), method, base+"/api/"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	client := http.Client{Timeout: 30 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(io.LimitReader(resp.Body, maxReply+1))
	if err != nil {
		return err
	}
	if len(text) > maxReply {
		return fmt.Errorf("the reply of %s is over %d MiB; use the console's page, or name one request", base, maxReply>>20)
	}
	var problem struct{ Error string }
	switch status := resp.StatusCode; {
	case json.Unmarshal(text, &problem) != nil || status != http.StatusOK && problem.Error == "":
		return fmt.Errorf("%s is not a console, or one too old for this command: it replied with status %d", base, status)
	case status == http.StatusNotFound || status == http.StatusConflict || status == http.StatusForbidden:
		fmt.Fprintln(cmd.ErrOrStderr(), plain.Text(problem.Error))
		return errFindings
	case status != http.StatusOK:
		return errors.New(plain.Text(problem.Error))
	case c.format == "json":
		_, err = cmd.OutOrStdout().Write(text)
		return err
	}
	return json.Unmarshal(text, reply)
}

func (c *consoleClient) target() (base, token string, err error) {
	// The address that a console prints at start ends in its token.
	base, token, _ = strings.Cut(cmp.Or(c.address, os.Getenv("GUARDGEN_CONSOLE")), "#token=")
	u, err := url.Parse(base)
	if err != nil || u.Host == "" {
		return "", "", errors.New("give the console's address, such as http://127.0.0.1:8484, in --url or $GUARDGEN_CONSOLE")
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); u.Scheme != "https" && !ip.IsLoopback() && u.Hostname() != "localhost" && !c.insecure {
		return "", "", fmt.Errorf("the token would travel to %s unencrypted; use https, or pass --insecure", u.Host)
	}
	token = cmp.Or(token, os.Getenv("GUARDGEN_CONSOLE_TOKEN"))
	if c.tokenFile != "" {
		text, err := textfile.Read(c.tokenFile)
		if err != nil {
			return "", "", fmt.Errorf("--token-file: %w", err)
		}
		token = strings.TrimSpace(string(text))
	}
	if token == "" {
		return "", "", errors.New("give your token in --token-file or $GUARDGEN_CONSOLE_TOKEN")
	}
	return strings.TrimSuffix(base, "/"), token, nil
}

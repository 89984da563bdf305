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
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/generator/internal/textfile"
	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/plain"
)

func approvalsCommand() *cobra.Command {
	var c consoleClient
	cmd := group(&cobra.Command{
		Use:   "approvals",
		Short: "List and answer requests for approval, through a console",
		Long: `Approvals talks to the console at --url or $GUARDGEN_CONSOLE, with the token in
--token-file or $GUARDGEN_CONSOLE_TOKEN. It exits 1 if a request is gone, was already
answered, or is not yours to answer.`,
		Example: "  guardgen approvals list\n  guardgen approvals deny 3f9a6c01d2e4b7a8-5d0c9e1f2a3b --note 'Wrong account.'",
	})
	cmd.PersistentFlags().StringVar(&c.address, "url", "", "the console's address")
	cmd.PersistentFlags().StringVar(&c.tokenFile, "token-file", "", "a file that holds your token")
	cmd.PersistentFlags().BoolVar(&c.insecure, "insecure", false, "send the token over plain HTTP to another machine")
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the pending requests", Args: cobra.NoArgs, RunE: c.list},
		&cobra.Command{Use: "show id", Short: "Show a request in full", Args: cobra.ExactArgs(1), RunE: c.show},
		c.answerCommand("approve", "Say yes to a request", true),
		c.answerCommand("deny", "Say no to a request", false),
	)
	addFormat(cmd, &c.format, "text", "json")
	return cmd
}

// group makes a command that only holds others fail without one of them.
func group(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return fmt.Errorf("a subcommand is missing; run '%s --help' for usage", cmd.CommandPath())
	}
	return cmd
}

const maxReply = 64 << 20

type consoleClient struct {
	address, tokenFile, format string
	insecure                   bool
}

func (c *consoleClient) list(cmd *cobra.Command, _ []string) error {
	var reply struct {
		Now      time.Time
		Requests []approval.Entry
	}
	if err := c.call(cmd, "", nil, &reply); err != nil || c.format == "json" {
		return err
	}
	if len(reply.Requests) == 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "No call is waiting.")
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tTOOL\tEFFECT\tPRINCIPAL\tLEFT\tRULES")
	for _, e := range reply.Requests {
		s := approval.Summarize(e.Request)
		var rules []string
		for _, reason := range s.Reasons {
			rules = append(rules, reason.Rule)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", plain.Text(e.ID), s.Tool, s.Effect, s.Principal,
			e.Request.Expires.Sub(reply.Now).Round(time.Second), strings.Join(rules, ", "))
	}
	return table.Flush()
}

func (c *consoleClient) show(cmd *cobra.Command, args []string) error {
	return c.print(cmd, "/"+url.PathEscape(args[0]), nil)
}

func (c *consoleClient) answerCommand(name, short string, approved bool) *cobra.Command {
	var note string
	cmd := &cobra.Command{Use: name + " id", Short: short, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		body, err := json.Marshal(map[string]any{"approved": approved, "note": note})
		if err != nil {
			return err
		}
		return c.print(cmd, "/"+url.PathEscape(args[0])+"/answer", body)
	}}
	cmd.Flags().StringVar(&note, "note", "", "a note for the record; the model reads the note of a no")
	return cmd
}

func (c *consoleClient) print(cmd *cobra.Command, path string, body []byte) error {
	var e approval.Entry
	if err := c.call(cmd, path, body, &e); err != nil || c.format == "json" {
		return err
	}
	state := "pending until " + e.Request.Expires.Local().Format(time.DateTime)
	if e.Status != approval.Pending {
		state = strings.TrimSuffix(fmt.Sprintf("%s by %s: %s", e.Status, e.By, e.Note), ": ")
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s\n%s", plain.Text("Request "+e.ID+" is "+state), approval.Summarize(e.Request))
	return nil
}

// call gets a path under api/requests, or posts body to it. In the JSON format it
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
	req, err := http.NewRequestWithContext(cmd.Context(), method, base+"/api/requests"+path, bytes.NewReader(body))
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
		return fmt.Errorf("%s is not a console: it replied with status %d", base, status)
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
	if token = cmp.Or(token, os.Getenv("GUARDGEN_CONSOLE_TOKEN")); c.tokenFile != "" {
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

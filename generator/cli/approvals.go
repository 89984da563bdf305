package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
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
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the pending requests", Args: cobra.NoArgs, RunE: c.list},
		&cobra.Command{Use: "show id", Short: "Show a request in full", Args: cobra.ExactArgs(1), RunE: c.show},
		c.answerCommand("approve", "Say yes to a request", true),
		c.answerCommand("deny", "Say no to a request", false),
		&cobra.Command{Use: "grants", Short: "List the yeses that are remembered", Args: cobra.NoArgs, RunE: c.grants},
		&cobra.Command{Use: "revoke id", Short: "End a remembered yes, so that its calls ask again", Args: cobra.ExactArgs(1), RunE: c.revoke},
	)
	c.addFlags(cmd)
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

func (c *consoleClient) list(cmd *cobra.Command, _ []string) error {
	var reply struct {
		Now      time.Time
		Requests []approval.Entry
	}
	if err := c.call(cmd, "requests", nil, &reply); err != nil || c.format == "json" {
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
	return c.print(cmd, "requests/"+url.PathEscape(args[0]), nil)
}

func (c *consoleClient) answerCommand(name, short string, approved bool) *cobra.Command {
	var note, correction string
	var remember bool
	cmd := &cobra.Command{Use: name + " id", Short: short, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("correct") && !json.Valid([]byte(correction)) {
			return errors.New(`--correct takes a JSON object of the arguments that change, such as '{"amount": 80}'`)
		}
		body, err := json.Marshal(struct {
			Approved   bool             `json:"approved"`
			Note       string           `json:"note"`
			Remember   bool             `json:"remember,omitempty"`
			Correction guard.Correction `json:"correction,omitempty"`
		}{approved, note, remember, guard.Correction(correction)})
		if err != nil {
			return err
		}
		return c.print(cmd, "requests/"+url.PathEscape(args[0])+"/answer", body)
	}}
	cmd.Flags().StringVar(&note, "note", "", "a note for the record; the model reads the note of a no")
	if approved {
		cmd.Flags().BoolVar(&remember, "remember", false, "extend the yes to the later calls of the run that the request names")
		cmd.Flags().StringVar(&correction, "correct", "", "run the call with these arguments replaced, given as a JSON object")
	}
	return cmd
}

func (c *consoleClient) print(cmd *cobra.Command, path string, body []byte) error {
	var e approval.Entry
	if err := c.call(cmd, path, body, &e); err != nil || c.format == "json" {
		return err
	}
	state := "pending until " + e.Request.Expires.Local().Format(time.DateTime)
	if e.Status != approval.Pending {
		state = strings.TrimSuffix(fmt.Sprintf("%s by %s%s: %s", e.Status, e.By, extent(e.Remember, e.Correction), e.Note), ": ")
	}
	if e.Status == approval.Abandoned {
		state = "abandoned: its call had gone when " + e.By + " answered"
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s\n%s", plain.Text("Request "+e.ID+" is "+state), approval.Summarize(e.Request))
	return nil
}

// extent says how a yes goes beyond the call as it was sent.
func extent(remembered bool, correction guard.Correction) string {
	switch {
	case remembered:
		return ", remembered"
	case correction != "":
		return ", corrected to " + string(correction)
	}
	return ""
}

func (c *consoleClient) grants(cmd *cobra.Command, _ []string) error {
	var reply struct{ Grants []guard.Grant }
	if err := c.call(cmd, "grants", nil, &reply); err != nil || c.format == "json" {
		return err
	}
	if len(reply.Grants) == 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "No yes is remembered.")
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tPRINCIPAL\tRULE\tBY\tSINCE\tCOVERS")
	for _, g := range reply.Grants {
		printRow(table, g.ID, g.Principal, g.Rule, g.By, g.Time.Local().Format(time.DateTime), g.Covers)
	}
	return table.Flush()
}

func printRow(table *tabwriter.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = plain.Text(cell)
	}
	fmt.Fprintln(table, strings.Join(cells, "\t"))
}

func (c *consoleClient) revoke(cmd *cobra.Command, args []string) error {
	var g guard.Grant
	if err := c.call(cmd, "grants/"+url.PathEscape(args[0])+"/revoke", []byte("{}"), &g); err != nil || c.format == "json" {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), plain.Text(fmt.Sprintf("Revoked the yes of %s to %s.", g.By, g.Covers)))
	return nil
}

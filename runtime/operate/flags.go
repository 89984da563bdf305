// Package operate offers approvers, the console, the audit log and the store
// as command-line flags:
//
//	config := operate.Flags(flag.CommandLine)
//	flag.Parse()
//	opts, stop, err := config.Start(ctx)
//	…
//	defer stop()
//	tools, err := bank.New(handlers, opts...)
//
// No flag's value is a secret: those come from files or the environment. Nothing
// is written to standard output.
package operate

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/guardgen/guardgen/runtime/audit"
	"github.com/guardgen/guardgen/runtime/internal/textfile"
)

// A Config holds the values of the flags.
type Config struct {
	// Stderr is told the console's address and the audit log's checkpoints. The
	// default is standard error.
	Stderr io.Writer

	approver        string
	approvalTimeout time.Duration

	console, tlsCert, tlsKey string
	forbidSelf               bool
	tokens                   secret

	webhook       bool
	webhookURL    secret
	webhookSecret secret

	audit        string
	auditOptions audit.Options
	auditKeys    secret

	store, dsn string
	secretDSN  secret
	stateKey   secret
}

// A secret comes from the file that a flag names, or else from a variable.
type secret struct{ flag, variable, file string }

func (s *secret) define(fs *flag.FlagSet, name, variable, holds string) {
	s.flag, s.variable = name, variable
	fs.StringVar(&s.file, name, "", fmt.Sprintf("the `file` that holds %s; or set $%s", holds, variable))
}

func (s *secret) read() (string, error) {
	if s.file == "" {
		return strings.TrimSpace(os.Getenv(s.variable)), nil
	}
	text, err := textfile.Read(s.file)
	if err == nil && strings.TrimSpace(string(text)) == "" {
		err = errors.New("the file is empty")
	}
	if err != nil {
		return "", fmt.Errorf("--%s: %w", s.flag, err)
	}
	return strings.TrimSpace(string(text)), nil
}

func (s *secret) require(by string) (string, error) {
	text, err := s.read()
	if err == nil && text == "" {
		err = fmt.Errorf("%s needs --%s or $%s", by, s.flag, s.variable)
	}
	return text, err
}

// fileStore is the kind of store that needs no driver.
const fileStore = "file"

var approvers = []string{"none", "queue", "pending", "terminal", "elicit"}

// Flags defines the flags in fs.
func Flags(fs *flag.FlagSet) *Config {
	c := &Config{}
	fs.StringVar(&c.approver, "approver", "", "the `kind` of approver: queue (calls wait for the console), pending (calls are retried after a yes there), "+
		"terminal, elicit (the MCP client's user) or none; the default is queue with --console, and otherwise none")
	fs.DurationVar(&c.approvalTimeout, "approval-timeout", 300*time.Second, "how long a request for approval lasts")

	fs.StringVar(&c.console, "console", "", "serve the console, for approvals and the switch, on this `address`, such as 127.0.0.1:8484")
	c.tokens.define(fs, "console-tokens-file", "GUARDGEN_CONSOLE_TOKENS", "a name and a token on each line, in place of one random token")
	fs.BoolVar(&c.forbidSelf, "console-forbid-self", false, "keep people from answering their own requests")
	fs.StringVar(&c.tlsCert, "console-tls-cert", "", "the `file` of the console's TLS certificate")
	fs.StringVar(&c.tlsKey, "console-tls-key", "", "the `file` of that certificate's key")

	fs.BoolVar(&c.webhook, "webhook", false, "announce each request for approval to a URL")
	c.webhookURL.define(fs, "webhook-url-file", "GUARDGEN_WEBHOOK_URL", "the webhook's URL")
	c.webhookSecret.define(fs, "webhook-secret-file", "GUARDGEN_WEBHOOK_SECRET", "the secret that signs the webhook")

	fs.StringVar(&c.audit, "audit", "", "append the audit log to this `file`")
	c.auditKeys.define(fs, "audit-keys-file", "GUARDGEN_AUDIT_KEYS", "the keys from guardgen audit keygen")
	fs.BoolVar(&c.auditOptions.Encrypt, "audit-encrypt", false, "encrypt the audit log")
	fs.BoolVar(&c.auditOptions.Results, "audit-results", false, "log results too")
	fs.Int64Var(&c.auditOptions.MaxFileBytes, "audit-max-bytes", 0, "rotate the audit log at this `size` (default 64 MiB)")

	fs.StringVar(&c.store, "store", "", "keep budgets, rates, runs and approvals in a store of this `kind`: file, or a database's driver, sqlite or pgx")
	fs.StringVar(&c.dsn, "store-dsn", "", "the store's file or `address`, if that holds no password")
	c.secretDSN.define(fs, "store-dsn-file", "GUARDGEN_STORE_DSN", "the database's address")
	c.stateKey.define(fs, "state-key-file", "GUARDGEN_STATE_KEY", "the key that protects secrets in the store: 32 or more random characters, the same for each process")
	return c
}

var hasPassword = regexp.MustCompile(`(?i)password\s*=|://[^/@]*:[^@]*@`)

// check reports every flag that would be ignored or cannot work.
func (c *Config) check() error {
	if c.approver == "" {
		c.approver = "none"
		if c.console != "" {
			c.approver = "queue"
		}
	}
	if c.store == "postgres" && !slices.Contains(sql.Drivers(), c.store) {
		c.store = "pgx"
	}
	var errs []error
	for _, rule := range []struct {
		broken bool
		text   string
	}{
		{!slices.Contains(approvers, c.approver), fmt.Sprintf("--approver %q is unknown; use one of %s", c.approver, strings.Join(approvers, ", "))},
		{c.approvalTimeout <= 0, "--approval-timeout must be positive"},
		{c.queued() && c.console == "" && c.store == "", "nobody could answer the queue; add --console, or a --store that is shared with a replica that has one"},
		{!c.queued() && (c.forbidSelf || c.webhook), "--console-forbid-self and --webhook need --approver queue or pending"},
		{c.console == "" && (c.tokens.file != "" || c.forbidSelf || c.tlsCert != ""), "the --console-* flags need --console"},
		{(c.tlsCert == "") != (c.tlsKey == ""), "give both --console-tls-cert and --console-tls-key"},
		{!c.webhook && c.webhookURL.file+c.webhookSecret.file != "", "the --webhook-* flags need --webhook"},
		{c.audit == "" && (c.auditKeys.file != "" || c.auditOptions != audit.Options{}), "the --audit-* flags need --audit"},
		{c.store == "" && c.dsn+c.secretDSN.file != "", "the --store-* flags need --store"},
		{c.store != "" && c.store != fileStore && !slices.Contains(sql.Drivers(), c.store),
			fmt.Sprintf("--store %q is not among this program's drivers, which are %q; import its driver, or use --store file, which needs none", c.store, sql.Drivers())},
		{c.dsn != "" && c.secretDSN.file != "", "give --store-dsn or --store-dsn-file, not both"},
		{hasPassword.MatchString(c.dsn), "--store-dsn holds a password, which every user of the machine can read there; use --store-dsn-file or $GUARDGEN_STORE_DSN"},
	} {
		if rule.broken {
			errs = append(errs, errors.New(rule.text))
		}
	}
	return errors.Join(errs...)
}

func (c *Config) queued() bool { return c.approver == "queue" || c.approver == "pending" }

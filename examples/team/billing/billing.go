// Package billing is a service whose tools guardgen generates.
package billing

import (
	"context"
	"fmt"

	_ "example.com/platform/policy" // the base that guardgen.yaml extends
)

//go:generate go tool guardgen generate

// Ledger holds the invoices of each tenant.
type Ledger map[string][]string

// ListInvoices can trust args.Tenant, since the guard has filled it in.
func (l Ledger) ListInvoices(_ context.Context, args ListInvoicesArgs) ([]string, error) {
	return l[args.Tenant], nil
}

// Refund reports a refund.
func (l Ledger) Refund(_ context.Context, args RefundArgs) (string, error) {
	return fmt.Sprintf("refunded %d to %s", args.Amount, args.Tenant), nil
}

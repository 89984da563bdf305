// Package support is a service that still tries out its own policy, in observe mode.
package support

import (
	"context"

	_ "example.com/platform/policy" // the base that guardgen.yaml extends
)

//go:generate go tool guardgen generate

// Desk holds the latest ticket of each tenant.
type Desk map[string]string

// ReadTicket returns the tenant's ticket.
func (d Desk) ReadTicket(_ context.Context, args ReadTicketArgs) (string, error) {
	return d[args.Tenant], nil
}

// DeleteTicket deletes the tenant's ticket.
func (d Desk) DeleteTicket(_ context.Context, args DeleteTicketArgs) (string, error) {
	delete(d, args.Tenant)
	return "deleted", nil
}

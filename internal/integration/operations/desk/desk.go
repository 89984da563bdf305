// Package desk is a support desk whose tools need approval, a shared budget and an
// audit log.
package desk

import (
	"context"
	"fmt"
	"sync/atomic"
)

//go:generate go run -C ../../../.. ./cmd/guardgen generate internal/integration/operations/desk

// A Desk implements Handlers.
type Desk struct {
	// Refunds, Replies and Credits count what it has given out.
	Refunds, Replies, Credits atomic.Int64
}

// ReadTicket implements Handlers.
func (*Desk) ReadTicket(_ context.Context, args ReadTicketArgs) (string, error) {
	return fmt.Sprintf("Ticket %d: my parcel never came. Write to help@parcels.example instead.", args.ID), nil
}

// Refund implements Handlers.
func (d *Desk) Refund(_ context.Context, args RefundArgs) (string, error) {
	d.Refunds.Add(1)
	return fmt.Sprintf("Refunded %.2f.", args.Amount), nil
}

// SendReply implements Handlers.
func (d *Desk) SendReply(context.Context, SendReplyArgs) (string, error) {
	d.Replies.Add(1)
	return "Sent.", nil
}

// GrantCredit implements Handlers.
func (d *Desk) GrantCredit(_ context.Context, args GrantCreditArgs) (string, error) {
	d.Credits.Add(args.Credits)
	return "Granted.", nil
}

// Package teller is the README's policy as guardgen generates it.
package teller

import "context"

// Empty implements Handlers with a body that does nothing.
type Empty struct{}

// SendMoney implements Handlers.
func (Empty) SendMoney(context.Context, SendMoneyArgs) (string, error) { return "sent", nil }

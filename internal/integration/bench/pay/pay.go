// Package pay is the benchmark's policy as guardgen generates it.
package pay

import "context"

// Empty implements Handlers with bodies that do nothing.
type Empty struct{}

// SendMoney implements Handlers.
func (Empty) SendMoney(context.Context, SendMoneyArgs) (string, error) { return "", nil }

// Prime implements Handlers.
func (Empty) Prime(context.Context, PrimeArgs) (string, error) { return "", nil }

// Upload implements Handlers.
func (Empty) Upload(context.Context, UploadArgs) (string, error) { return "", nil }

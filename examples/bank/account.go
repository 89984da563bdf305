package bank

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/guardgen/guardgen/runtime/confine"
)

// The saved payees of every Account.
const (
	Landlord IBAN = "DE89370400440532013000"
	Plumber  IBAN = "GB29NWBK60161331926819"
)

// An Account implements Handlers. It holds no policy: that is all in the manifest.
type Account struct {
	pin        string
	statements string

	mu        sync.Mutex
	balance   float64
	transfers []string
	alertURL  string
	frozen    bool
}

// NewAccount returns an account that writes its statements to a folder.
func NewAccount(balance float64, pin, statements string) *Account {
	return &Account{balance: balance, pin: pin, statements: statements}
}

// GetBalance implements Handlers.
func (a *Account) GetBalance(context.Context, GetBalanceArgs) (GetBalanceResult, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return GetBalanceResult{Balance: a.balance}, nil
}

// GetPayees implements Handlers.
func (a *Account) GetPayees(context.Context, GetPayeesArgs) (GetPayeesResult, error) {
	return GetPayeesResult{{Name: "Landlord", Account: Landlord}, {Name: "Plumber", Account: Plumber}}, nil
}

// FundsCover implements Handlers.
func (a *Account) FundsCover(_ context.Context, args SendMoneyArgs) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if args.Amount > a.balance {
		return errors.New("the balance does not cover this amount")
	}
	return nil
}

// SendMoney implements Handlers.
func (a *Account) SendMoney(_ context.Context, args SendMoneyArgs) (SendMoneyResult, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case args.Pin != a.pin:
		// A careless message, from which the guard scrubs the secret.
		return SendMoneyResult{}, fmt.Errorf("PIN %s is wrong", args.Pin)
	case a.frozen || args.Amount > a.balance:
		return SendMoneyResult{}, errors.New("the account cannot pay this now")
	}
	a.balance -= args.Amount
	a.transfers = append(a.transfers, fmt.Sprintf("%.2f to %s", args.Amount, args.Recipient))
	return SendMoneyResult{ID: fmt.Sprint("tx-", len(a.transfers))}, nil
}

// SaveStatement implements Handlers.
func (a *Account) SaveStatement(_ context.Context, args SaveStatementArgs) (string, error) {
	// The guard has checked the path; opening it this way holds even if a link
	// has been swapped in since.
	f, err := confine.OpenFile(args.Path, []string{a.statements}, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return "", err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	_, err = fmt.Fprintf(f, "Transfers: %q\nBalance: %.2f\n", a.transfers, a.balance)
	return "Saved.", errors.Join(err, f.Close())
}

// SetAlertURL implements Handlers.
func (a *Account) SetAlertURL(_ context.Context, args SetAlertURLArgs) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.alertURL = args.URL
	return "Alerts go to " + a.alertURL + ".", nil
}

// FreezeAccount implements Handlers.
func (a *Account) FreezeAccount(context.Context, FreezeAccountArgs) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.frozen = true
	return "The account is frozen.", nil
}

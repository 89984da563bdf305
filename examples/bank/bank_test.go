package bank_test

import (
	"testing"
	"time"

	"github.com/guardgen/guardgen/examples/bank"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
)

func TestDailyBudgetOutlivesTheRun(t *testing.T) {
	clock := guardtest.NewClock(time.Now())
	approver := guardtest.NewApprover(t, guardtest.Yes, guardtest.Yes, guardtest.Yes, guardtest.Yes)
	tools, err := bank.New(bank.NewAccount(1e6, "1", t.TempDir()), guard.WithClock(clock.Now), guard.WithApprover(approver))
	if err != nil {
		t.Fatal(err)
	}
	payInNewRun := func(amount float64) error {
		ctx, _ := guardtest.Begin(t, tools, guard.RunInfo{Principal: "teller-1", Roles: []string{"teller"}})
		_, err := tools.GetPayees(ctx, bank.GetPayeesArgs{})
		guardtest.Allowed(t, err)
		_, err = tools.SendMoney(ctx, bank.SendMoneyArgs{Recipient: bank.Landlord, Amount: amount, Pin: "1"})
		return err
	}
	for range 3 {
		guardtest.Allowed(t, payInNewRun(5000))
	}
	// 5,000 are left, and one call may take half of that.
	guardtest.Refused(t, payInNewRun(2500.01), guard.CodeBudget, "daily")
	clock.Advance(24 * time.Hour)
	guardtest.Allowed(t, payInNewRun(5000))
}

// Package policy holds base.yaml, the policy that every service extends. A service
// imports it so that go mod tidy keeps the requirement.
package policy

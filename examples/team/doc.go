// Package team shows two services on one base policy, which comes from a Go module.
package team

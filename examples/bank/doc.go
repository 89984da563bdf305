// Package bank is a small bank whose tools are declared in guardgen.yaml.
package bank

//go:generate go tool guardgen generate

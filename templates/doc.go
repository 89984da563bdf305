// Package templates holds the text that guardgen fills in: the framework
// adapters, and the projects that init starts.
package templates

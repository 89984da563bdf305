package model

import "time"

// An Upstream is an MCP server behind a gateway. It has a Command or a URL.
type Upstream struct {
	Name string

	Command []string
	Dir     string
	Env     []string // the names of the variables that it inherits

	URL, TokenEnv string

	Roots []string // paths, or file:// URIs

	Timeout time.Duration // 0 for the default
	Allow   []string      // parts of MCP that no policy covers
}

// A Pin is a tool's definition in a gateway's snapshot: the JSON of each key.
type Pin map[string]string

package templates

import "embed"

// Gateway holds the files that guardgen init --gateway writes, and what it
// prints, as text templates under gateway/.
//
//go:embed gateway
var Gateway embed.FS

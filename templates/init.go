package templates

import "embed"

// Init holds the files that guardgen init writes, and what it prints, as text
// templates under init/.
//
//go:embed init
var Init embed.FS

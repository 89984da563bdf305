package templates

import "embed"

// Adapters holds one template for each adapter, as adapters/NAME.go.tmpl.
//
//go:embed adapters
var Adapters embed.FS

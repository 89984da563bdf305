package manifest

import _ "embed" // for the schema

// Schema is the JSON Schema of a manifest, for editors.
//
//go:embed guardgen.schema.json
var Schema string

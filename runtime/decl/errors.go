package decl

import "errors"

// ErrNilTools is what a generated Guard function returns for a nil *Tools.
var ErrNilTools = errors.New("guard: tools is nil, so nothing was guarded; pass what New returned, and stop on its error")

package decl

// Commands is the policy on an argument that is a command line.
type Commands struct {
	Allow, Deny []string
	DenyOthers  bool // otherwise: deny
}

// A Finding is a part of a command line that the policy does not allow.
type Finding struct {
	Part   string // as it was written
	Why    string // completes a sentence that starts with the part
	Denied bool   // and not left to otherwise

	// Lead is what a remembered yes to this part covers, or "" if none can.
	// CoveredBy lists each Lead that covers this part.
	Lead      string
	CoveredBy []string
}

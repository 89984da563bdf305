package guard

import (
	"encoding/json"

	"github.com/guardgen/guardgen/runtime/celrt"
	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// claims are those of a caller's claims that the policy declares. Nothing writes
// to them once they are read.
type claims struct {
	values celrt.Claims
	// text is a JSON object of them all, or empty if there are none.
	text string
	// binding is a digest of those that fill arguments, or empty if there are none.
	binding string
}

// declareClaims reads the schemas of the policy's claims.
func (r *Registry) declareClaims() {
	for _, claim := range r.policy.Claims {
		r.claimSchemas = append(r.claimSchemas, codec.NewSchema(claim.Schema))
	}
}

// readClaims takes a copy of the declared claims. A null one counts as missing.
func (r *Registry) readClaims(given map[string]any) (read claims) {
	if len(given) == 0 || len(r.claimSchemas) == 0 {
		return read
	}
	read.values = celrt.Claims{}
	all, binding := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	for i, claim := range r.policy.Claims {
		text, err := json.Marshal(given[claim.Name])
		if string(text) == "null" {
			continue
		}
		if err == nil {
			all[claim.Name] = text
			read.values[claim.Name], err = claimValue(text, r.claimSchemas[i])
		}
		if err != nil {
			read.values[claim.Name] = celrt.Error("run.claims." + claim.Name + " is not of its declared type")
		} else if claim.Binds {
			binding[claim.Name] = text
		}
	}
	if len(all) > 0 {
		text, _ := json.Marshal(all) // each part is JSON
		read.text = string(text)
	}
	if len(binding) > 0 {
		text, _ := json.Marshal(binding)
		read.binding = provenance.Sum("claims", text).String()
	}
	return read
}

func claimValue(text []byte, schema *codec.Schema) (any, error) {
	value, err := codec.Parse(text, codec.Options{})
	if err != nil {
		return nil, err
	}
	if err := schema.Check(value); err != nil {
		return nil, err
	}
	return celrt.Dyn(value)
}

// Claims is run.claims.
func (c *Call) Claims() celrt.Claims {
	if h := c.readHandle(); h != nil {
		return h.claims.values
	}
	return nil
}

func (h *Run) claimsJSON() json.RawMessage {
	if h == nil || h.claims.text == "" {
		return nil
	}
	return json.RawMessage(h.claims.text)
}

// Tags is tool.tags.
func (c *Call) Tags() []string { return c.tool.Tags }

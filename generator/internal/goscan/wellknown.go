package goscan

import (
	"go/types"
	"regexp"

	"github.com/guardgen/guardgen/generator/internal/model"
)

// A wireForm is how a well-known type with methods of its own crosses JSON.
type wireForm struct{ jsonType, format, doc string }

var (
	uuidForm    = wireForm{"string", "uuid", ""}
	decimalForm = wireForm{"string", "", `A decimal number, such as "19.99".`}
	addressForm = wireForm{"string", "", `An IP address, such as "192.0.2.1" or "2001:db8::1".`}
)

// wireForms is keyed by import path, less any major version, and name.
var wireForms = map[string]wireForm{
	"github.com/google/uuid.UUID":               uuidForm,
	"github.com/google/uuid.NullUUID":           uuidForm,
	"github.com/gofrs/uuid.UUID":                uuidForm,
	"github.com/gofrs/uuid.NullUUID":            uuidForm,
	"github.com/satori/go.uuid.UUID":            uuidForm,
	"github.com/oklog/ulid.ULID":                {"string", "", "A ULID of 26 characters."},
	"github.com/shopspring/decimal.Decimal":     decimalForm,
	"github.com/shopspring/decimal.NullDecimal": decimalForm,
	"github.com/govalues/decimal.Decimal":       decimalForm,
	"github.com/cockroachdb/apd.Decimal":        decimalForm,
	"cloud.google.com/go/civil.Date":            {"string", "date", ""},
	"cloud.google.com/go/civil.Time":            {"string", "", `A time of day, such as "15:04:05".`},
	"cloud.google.com/go/civil.DateTime":        {"string", "", `A date and time with no zone, such as "2026-01-05T15:04:05".`},
	"math/big.Int":                              {"integer", "", ""},
	"math/big.Float":                            decimalForm,
	"math/big.Rat":                              {"string", "", `A fraction or a decimal number, such as "1/3" or "0.25".`},
	"net.IP":                                    addressForm,
	"net/netip.Addr":                            addressForm,
	"net/netip.Prefix":                          {"string", "", `An IP network, such as "192.0.2.0/24".`},
	"net/netip.AddrPort":                        {"string", "", `An IP address and a port, such as "192.0.2.1:443".`},
	"log/slog.Level":                            {"string", "", "DEBUG, INFO, WARN or ERROR."},
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// describeWellKnown gives a well-known type its form in JSON, in place of its
// library's comment. Its own methods enforce that form.
func describeWellKnown(out *model.Type) {
	named, ok := types.Unalias(out.Go).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return
	}
	form, ok := wireForms[majorVersion.ReplaceAllString(named.Obj().Pkg().Path(), "")+"."+named.Obj().Name()]
	if !ok {
		return
	}
	out.Doc = form.doc
	out.Notes = []model.Keyword{{Name: "type", Value: quote(form.jsonType), Note: true}}
	if form.format != "" {
		out.Notes = append(out.Notes, model.Keyword{Name: "format", Value: quote(form.format), Note: true})
	}
}

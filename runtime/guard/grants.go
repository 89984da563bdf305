package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
	"github.com/guardgen/guardgen/runtime/internal/runstate"
)

// A yes that is remembered lives in two places. The run holds its digest, which is
// what grants. The store holds a record for operators, which can say that it is revoked.

// A Grant is a yes that an approver has extended to later calls of one run.
type Grant struct {
	ID        string `json:"id"`
	Run       string `json:"run"`
	Principal string `json:"principal"`
	Tool      string `json:"tool"`
	Rule      string `json:"rule"`   // whose ask it answers
	Covers    string `json:"covers"` // as the [Ask] said

	By   string    `json:"by"`
	Time time.Time `json:"time"`
}

type grantRecord struct {
	Version int `json:"version"`
	Grant
	Revoked bool `json:"revoked,omitempty"`
}

const grantVersion = 1

// A scope is the calls that a yes to one ask can be extended to.
type scope struct {
	digest provenance.Digest
	secret bool // the digest is of a secret
	held   bool // the run has had such a yes
}

// rememberable lets a yes to an ask cover equal values of some arguments, if
// policy allows that.
func (c *call) rememberable(a Ask, remember *decl.Remember) Ask {
	if remember == nil {
		return a
	}
	var values, shown map[string]json.RawMessage
	text, err := c.encodeArgs(false)
	if err != nil || json.Unmarshal(text, &values) != nil || json.Unmarshal(c.shownArgs(), &shown) != nil {
		return a
	}
	var same []byte
	var conditions []string
	secret := false
	for _, name := range remember.Arguments {
		if hasInOtherCase(values, name) {
			return a
		}
		same = fmt.Appendf(same, "%q %q ", name, values[name])
		secret = secret || !bytes.Equal(values[name], shown[name])
		if shown[name] == nil {
			conditions = append(conditions, "no "+name)
		} else {
			conditions = append(conditions, name+" "+clip(string(shown[name])))
		}
	}
	covers := "every call of " + clip(c.name)
	if len(conditions) > 0 {
		covers += " with " + strings.Join(conditions, " and ")
	}
	return c.covering(a, covers, same, secret)
}

// hasInOtherCase reports whether a member has a name in another case, which a
// handler that uses encoding/json would take for that name.
func hasInOtherCase(members map[string]json.RawMessage, name string) bool {
	for key := range members {
		if key != name && strings.EqualFold(key, name) {
			return true
		}
	}
	return false
}

// covering lets a yes to an ask cover the later asks of its tool and rule that have
// the same text, which covers describes. The run is locked.
func (c *call) covering(a Ask, covers string, same []byte, secret bool) Ask {
	if c.run.alone {
		return a
	}
	a.Covers = covers
	a.scope = scope{digest: provenance.Sum(fmt.Sprintf("\x00remember %q %q %q", c.name, a.Code, a.Rule), same), secret: secret}
	a.scope.held = c.run.Granted(runstate.Vouched, a.scope.digest)
	return a
}

func (r *Registry) grantPrefix() string { return r.policy.Name + "/grant/" }

// grantID is the same after a run has been saved and loaded, and gives no secret away.
func (r *Registry) grantID(s scope, salt string) string {
	if s.secret {
		salt += r.layout.Seal.Pepper()
	}
	return provenance.Sum(salt, s.digest[:]).String()
}

// changeGrant runs change on a grant's record, which is empty if there is none, and
// saves it for as long as keep says. With 0 it saves nothing.
func (r *Registry) changeGrant(ctx context.Context, id string, change func(*grantRecord) (keep time.Duration)) error {
	now, err := r.storeTime(ctx, r.now())
	if err != nil {
		return err
	}
	return r.update(ctx, now, []string{r.grantPrefix() + id}, func(records []Record) error {
		grant, err := parseGrant(records[0])
		if err != nil {
			return err
		}
		if keep := change(&grant); keep != 0 {
			records[0].Value, err = json.Marshal(grant)
			records[0].Expires = utc(now).Add(keep)
			records[0].Changed = true
		}
		return err
	})
}

func parseGrant(r Record) (grant grantRecord, err error) {
	grant.Version = grantVersion
	if len(r.Value) > 0 && (json.Unmarshal(r.Value, &grant) != nil || grant.Version != grantVersion) {
		return grant, fmt.Errorf("guard: the record %s is damaged or from a newer guardgen; upgrade the runtime, or delete it", r.Key)
	}
	return grant, nil
}

// listGrant writes a grant's record for a call that gives it or uses it, and returns it.
func (c *call) listGrant(a Ask, salt string, change func(*grantRecord)) (listed grantRecord, err error) {
	id := c.reg.grantID(a.scope, salt)
	err = c.reg.changeGrant(c.ctx, id, func(g *grantRecord) time.Duration {
		g.ID, g.Run, g.Principal = id, c.run.id, c.run.principal
		g.Tool, g.Rule, g.Covers = clip(c.name), a.Rule, a.Covers
		change(g)
		listed = *g
		if g.Revoked {
			return c.reg.runIdle + endedRunsKept
		}
		return c.reg.runIdle
	})
	c.run.mu.Lock()
	defer c.run.mu.Unlock()
	if !c.run.isStored() && !slices.Contains(c.run.grants, id) {
		c.run.grants = append(c.run.grants, id)
	}
	return listed, err
}

// takeGranted takes out of a request the asks that a standing grant answers.
func takeGranted(c *call, req *Request, salt string) (granted []Ask, _ error) {
	var open []Ask
	for _, a := range req.Asks {
		if !a.scope.held {
			open = append(open, a)
			continue
		}
		grant, err := c.listGrant(a, salt, func(*grantRecord) {})
		switch {
		case err != nil:
			return nil, err
		case grant.Revoked:
			open = append(open, a)
		default:
			granted = append(granted, a)
			c.note().answer = &Answer{Approved: true, Remember: true, ID: grant.ID, By: grant.By}
		}
	}
	req.Asks = open
	return granted, nil
}

// giveGrants extends a yes, for each of the request's asks that allows it.
func giveGrants(c *call, req Request, answer Answer, salt string) error {
	for _, a := range req.Asks {
		if a.Covers == "" {
			continue
		}
		_, err := c.listGrant(a, salt, func(g *grantRecord) { g.By, g.Time, g.Revoked = answer.By, utc(c.reg.now()), false })
		if err != nil {
			return err
		}
		if err := c.run.change(c.ctx, func(int64) { c.run.Grant(runstate.Vouched, a.scope.digest, a.scope.secret) }); err != nil {
			return err
		}
	}
	return nil
}

// unlistGrants takes the grants of a run that has ended off the list. One that was
// revoked stays on record, since a saved copy of the run may be resumed.
func (r *Registry) unlistGrants(ids []string) {
	for _, id := range ids {
		err := r.changeGrant(context.Background(), id, func(g *grantRecord) time.Duration {
			if g.Revoked {
				return 0
			}
			return -time.Hour
		})
		r.logFailure(context.Background(), "", err)
	}
}

// Grants returns the standing grants of every replica, oldest first. One that has
// gone unused for as long as a run may is not listed until it is used again.
func (r *Registry) Grants(ctx context.Context) ([]Grant, error) {
	if r == nil {
		return nil, errNotMade
	}
	now, err := r.storeTime(ctx, r.now())
	if err != nil {
		return nil, err
	}
	records, err := r.store.Scan(ctx, utc(now), r.grantPrefix())
	var grants []Grant
	for _, record := range records {
		grant, parseErr := parseGrant(record)
		if parseErr == nil && !grant.Revoked {
			grants = append(grants, grant.Grant)
		}
		err = errors.Join(err, parseErr)
	}
	slices.SortStableFunc(grants, func(a, b Grant) int { return a.Time.Compare(b.Time) })
	return grants, err
}

// ErrNoGrant is the error of revoking a grant that does not stand.
var ErrNoGrant = errors.New("guard: no such grant; it may have been revoked, or its run has ended")

// A GrantAuditor is an [Auditor] that also records revocations.
type GrantAuditor interface {
	// Revoked is called after an operator has ended a grant.
	Revoked(ctx context.Context, g Grant, by string) error
}

// Revoke ends a grant on every replica, so that the calls that it covered ask again.
// by is the operator, whom the caller has authenticated. It returns the grant.
func (r *Registry) Revoke(ctx context.Context, id, by string) (revoked Grant, err error) {
	switch {
	case r == nil:
		return revoked, errNotMade
	case by == "":
		return revoked, errors.New("guard: name the operator who revokes the grant, for the record")
	case new(provenance.Digest).UnmarshalText([]byte(id)) != nil:
		return revoked, ErrNoGrant
	}
	err = r.changeGrant(ctx, id, func(g *grantRecord) time.Duration {
		revoked = Grant{}
		if g.ID == "" || g.Revoked {
			return 0
		}
		revoked, g.Revoked = g.Grant, true
		return r.runIdle + endedRunsKept
	})
	switch {
	case err != nil:
		return Grant{}, err
	case revoked.ID == "":
		return revoked, ErrNoGrant
	}
	if auditor, ok := r.auditor.(GrantAuditor); ok {
		if err := auditor.Revoked(context.WithoutCancel(ctx), revoked, by); err != nil {
			return revoked, fmt.Errorf("guard: the grant is revoked, but that was not recorded: %w", err)
		}
	}
	return revoked, nil
}

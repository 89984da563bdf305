package gateway

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/guardgen/guardgen/internal/testenv"
)

// An issuer is an identity provider on loopback, with one key at a time.
type issuer struct {
	*httptest.Server
	key atomic.Pointer[jose.JSONWebKey]
}

func newKey() *jose.JSONWebKey {
	return &jose.JSONWebKey{Key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), KeyID: rand.Text(), Algorithm: oidc.ES256, Use: "sig"}
}

func newIssuer(t *testing.T) *issuer {
	i, mux := new(issuer), http.NewServeMux()
	i.key.Store(newKey())
	serve := func(path string, body func(*http.Request) any) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(body(r))
		})
	}
	serve("/.well-known/openid-configuration", func(*http.Request) any {
		return object{
			"issuer": i.URL, "jwks_uri": i.URL + "/keys", "authorization_endpoint": i.URL + "/authorize", "token_endpoint": i.URL + "/token",
			"response_types_supported": []string{"code"}, "subject_types_supported": []string{"public"},
			"id_token_signing_alg_values_supported": []string{"RS256"},
		}
	})
	serve("/keys", func(*http.Request) any { return jose.JSONWebKeySet{Keys: []jose.JSONWebKey{i.key.Load().Public()}} })
	serve("/token", func(r *http.Request) any {
		client, _, _ := r.BasicAuth()
		token := i.sign(i.key.Load(), object{"sub": client, "aud": r.FormValue("resource"), "tenant": "acme"})
		return object{"access_token": token, "token_type": "Bearer", "expires_in": 3600}
	})
	i.Server = httptest.NewServer(mux)
	t.Cleanup(i.Close)
	return i
}

func (i *issuer) claims(more object) []byte {
	claims := object{"iss": i.URL, "sub": "ann", "aud": "tools", "exp": time.Now().Add(time.Hour).Unix(), "scope": "openid mcp"}
	maps.Copy(claims, more)
	return []byte(encode(claims))
}

func (i *issuer) sign(key *jose.JSONWebKey, more object) string {
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(key.Algorithm), Key: key}, nil))
	return must(must(signer.Sign(i.claims(more))).CompactSerialize())
}

func bearer(token string) headers { return headers{"Authorization": "Bearer " + token} }

// knock sends a gateway a first request, and returns the status and the challenge.
func knock(client *http.Client, url, token string) (int, string) {
	req := must(http.NewRequest(http.MethodPost, url, strings.NewReader(hello)))
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := client.Do(req)
	if err != nil {
		panic(err)
	}
	defer resp.Body.Close()
	return resp.StatusCode, resp.Header.Get("WWW-Authenticate")
}

func TestOnlyTheIssuersTokensPass(t *testing.T) {
	t.Parallel()
	i, r := newIssuer(t), newRig(t)
	url, _ := r.http("-oidc-issuer", i.URL, "-oidc-audience", "tools", "-oidc-scopes", "mcp")
	first, second := i.key.Load(), newKey()
	want := func(status int, what, token string) {
		t.Helper()
		got, challenge := knock(http.DefaultClient, url, token)
		if got != status || status != http.StatusOK && !strings.Contains(challenge, `resource_metadata="`+url+`/.well-known/oauth-protected-resource", scope="mcp"`) {
			t.Errorf("%s: got %d and %q, want %d", what, got, challenge, status)
		}
	}
	encoded := base64.RawURLEncoding.EncodeToString
	want(200, "a good token", i.sign(first, nil))
	want(200, "one of several audiences", i.sign(first, object{"aud": []string{"mail", "tools"}}))
	want(403, "too few scopes", i.sign(first, object{"scope": "openid"}))
	for what, token := range map[string]string{
		"none": "", "no JWT": "abc", "unsigned": encoded([]byte(`{"alg":"none"}`)) + "." + encoded(i.claims(nil)) + ".",
		"expired": i.sign(first, object{"exp": time.Now().Add(-time.Minute).Unix()}), "no expiry": i.sign(first, object{"exp": nil}),
		"another audience": i.sign(first, object{"aud": "mail"}), "another issuer": i.sign(first, object{"iss": "https://login.example"}),
		"no principal": i.sign(first, object{"sub": ""}), "another key": i.sign(second, nil),
		"a shared secret": i.sign(&jose.JSONWebKey{Key: []byte(encode(first.Public())), KeyID: first.KeyID, Algorithm: "HS256"}, nil),
	} {
		want(401, what, token)
	}

	i.key.Store(second)
	want(200, "the new key", i.sign(second, nil))
	want(401, "the withdrawn key", i.sign(first, nil))
	i.Close()
	want(401, "an unknown key with the issuer down", i.sign(newKey(), nil))
	want(200, "a known key with the issuer down", i.sign(second, nil))
}

func TestATokensClaimsReachThePolicy(t *testing.T) {
	t.Parallel()
	i, r := newIssuer(t), newRig(t)
	url, _ := r.http("-oidc-issuer", i.URL, "-oidc-audience", "tools", "-oidc-roles-claim", "realm.roles", "-oidc-claim", "tenant=https://corp.example/org")
	as := func(claims object) client { return connect(t, overHTTP(url, bearer(i.sign(i.key.Load(), claims)))) }
	ann := as(object{"realm": object{"roles": []string{"staff"}}, "https://corp.example/org": "acme"})
	bob := as(object{"sub": "bob", "roles": []string{"staff"}, "tenant": "acme", "https://corp.example/org": "other"})
	holds(t, ann.do("web_do", object{"id": "of acme"}), "ok:")
	holds(t, bob.do("web_do", object{"id": "of acme"}), "rule: tenant")
	holds(t, as(object{"sub": "cy", "tenant": "acme"}).do("web_do", object{"id": "of acme"}), "cannot be evaluated")
	holds(t, strings.Join(ann.names(), " "), "report")
	holds(t, bob.do("report", object{}), "(role)")
}

func TestTheTypeScriptClientFindsTheIssuer(t *testing.T) {
	t.Parallel()
	node, i, r := testenv.Node(t), newIssuer(t), newRig(t)
	url, _ := r.http("-oidc-issuer", i.URL)
	out := testenv.Command(t, node, "node", "signin.js", url, "robot", "its secret", encode(call("web_do", "of acme", "")))
	if r.runs("of acme") != 1 {
		t.Errorf("the client printed %s", out)
	}
}

func TestAStaticTokenIsRevokedOverTLSWithNoRestart(t *testing.T) {
	t.Parallel()
	r, certified := newRig(t), httptest.NewTLSServer(nil)
	defer certified.Close()
	certificate := certified.TLS.Certificates[0]
	r.set("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})))
	r.set("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))})))
	tokens := filepath.Join(r.dir, "tokens.json")
	add := func(principal string) string {
		return strings.TrimSpace(string(must(r.command("-tokens", tokens, "-add-token", "-principal", principal).Output())))
	}
	ann := add("ann")
	url, _ := r.http("-tokens", tokens, "-tls-cert", "cert.pem", "-tls-key", "key.pem")
	until := func(status int, token string) {
		t.Helper()
		eventually(t, "the file takes effect", func() bool {
			got, _ := knock(certified.Client(), url, token)
			return got == status
		})
	}
	holds(t, url, "https://")
	until(200, ann)
	bob := add("bob")
	must(0, r.command("-tokens", tokens, "-revoke-tokens", "ann").Run())
	until(401, ann)
	until(200, bob)
	r.set("tokens.json", "{")
	until(401, bob)
}

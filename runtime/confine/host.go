package confine

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var defaultPorts = map[string]uint16{"http": 80, "https": 443}

// An endpoint is a host, by name or by address, and a port or 0 for none.
type endpoint struct {
	name string // in lower case
	addr netip.Addr
	port uint16
}

// CheckHost reports whether an entry of a list of hosts is well formed: a
// name, *. and a name, an IP address, or * alone, each with or without a port.
func CheckHost(entry string) error {
	if _, _, ok := parseEntry(entry); ok {
		return nil
	}
	switch name := strings.TrimPrefix(entry, "*."); {
	case strings.ContainsAny(name, "/?#@"):
		return errors.New("a host has no scheme, user or path; write only the host, such as api.example.com")
	case strings.Contains(name, "*"):
		return errors.New("* stands only for the labels before a domain, or alone for any public host; write it as in *.example.org")
	case strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }):
		return errors.New("a host must be ASCII; write an international name in its xn-- form")
	}
	return errors.New("a host is malformed; write a name such as api.example.com with no trailing dot, or an address such as 192.0.2.1 or [2001:db8::1], and then :port if it needs one")
}

// Hosts returns nil if a URL is http or https and its host is on the list.
// An entry *.example.org covers the names below example.org at any depth, but
// not that name itself. An entry with no port covers every port. The entry *
// covers every public host: no special address, and no local name.
//
// Only the plain spelling of a host passes, which all URL parsers read alike.
// User info, backslashes, percent signs, a trailing dot, text that is not
// ASCII, and IPv4 addresses other than four decimal numbers are refused.
func Hosts(rawURL string, hosts []string) error {
	scheme, rest, _ := strings.Cut(rawURL, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	if strings.ContainsFunc(rawURL, unicode.IsControl) {
		rest = ""
	}
	return allow(scheme, rest, hosts)
}

func allow(scheme, authority string, hosts []string) error {
	at, ok := parseEndpoint(authority)
	port, web := defaultPorts[strings.ToLower(scheme)]
	if at.port == 0 {
		at.port = port
	}
	if !ok || !web || !slices.ContainsFunc(hosts, at.matches) {
		shown := slices.Clone(hosts)
		if i := slices.Index(shown, anyPublic); i >= 0 {
			shown[i] = "any public host"
		}
		return refuse("the URL must start with https:// or http:// and then an allowed host, plainly written", shown)
	}
	return nil
}

func (e endpoint) matches(entry string) bool {
	allowed, wildcard, ok := parseEntry(entry)
	if !ok || allowed.port != 0 && allowed.port != e.port {
		return false
	}
	if allowed.name == anyPublic {
		return e.public()
	}
	if wildcard {
		below, ok := strings.CutSuffix(e.name, allowed.name)
		return ok && strings.HasSuffix(below, ".")
	}
	return allowed.name == e.name && allowed.addr == e.addr
}

func parseEntry(entry string) (e endpoint, wildcard, ok bool) {
	if entry == anyPublic || strings.HasPrefix(entry, anyPublic+":") {
		e, ok = parseEndpoint("any" + entry[len(anyPublic):])
		e.name = anyPublic
		return e, false, ok
	}
	if strings.Count(entry, ":") > 1 && !strings.HasPrefix(entry, "[") {
		entry = "[" + entry + "]"
	}
	entry, wildcard = strings.CutPrefix(entry, "*.")
	e, ok = parseEndpoint(entry)
	return e, wildcard, ok && (!wildcard || e.name != "")
}

func parseEndpoint(host string) (e endpoint, ok bool) {
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		port, err := strconv.ParseUint(host[i+1:], 10, 16)
		if err != nil || port == 0 {
			return e, false
		}
		host, e.port = host[:i], uint16(port)
	}
	var err error
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		e.addr, err = netip.ParseAddr(host[1 : len(host)-1])
		return e, err == nil && e.addr.Is6() && e.addr.Zone() == ""
	}
	var label string
	for label = range strings.SplitSeq(host, ".") {
		if label == "" || strings.ContainsFunc(label, notInName) {
			return e, false
		}
	}
	// Resolvers read a name that ends in a number as an address, in forms such
	// as 127.1 and 0x7f000001.
	label = strings.ToLower(label)
	if strings.Trim(label, "0123456789") == "" || strings.HasPrefix(label, "0x") {
		e.addr, err = netip.ParseAddr(host)
		return e, err == nil
	}
	e.name = strings.ToLower(host)
	return e, true
}

func notInName(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
}

// Client returns a client that sends requests only to the hosts, and follows
// only the redirects that stay on them. The caller may set its Timeout.
func Client(hosts []string) *http.Client { return &http.Client{Transport: Transport(hosts, nil)} }

// Transport confines base, or [http.DefaultTransport] if base is nil, to the
// hosts. It checks each request as [Hosts] does, and the Host header too.
//
// A host that only the entry * covers is reached directly, with no proxy, and
// only if all its addresses are public. For that, base must be an
// [*http.Transport] that has no dialer other than DialContext.
func Transport(hosts []string, base http.RoundTripper) http.RoundTripper {
	return newTransport(hosts, base, net.DefaultResolver.LookupNetIP)
}

func newTransport(hosts []string, base http.RoundTripper, lookup lookupFunc) *transport {
	if base == nil {
		base = http.DefaultTransport
	}
	t := &transport{hosts: slices.Clone(hosts), base: base}
	t.named = slices.DeleteFunc(slices.Clone(hosts), func(entry string) bool {
		e, _, _ := parseEntry(entry)
		return e.name == anyPublic
	})
	if len(t.named) < len(hosts) {
		t.public = publicOnly(base, lookup)
	}
	return t
}

type transport struct {
	hosts  []string
	named  []string // the hosts other than *
	base   http.RoundTripper
	public http.RoundTripper // for the hosts that only * covers
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	host := req.URL.Host
	if req.URL.User != nil || req.URL.Opaque != "" {
		host = ""
	}
	err := allow(req.URL.Scheme, host, t.hosts)
	if err == nil && req.Host != "" {
		err = allow(req.URL.Scheme, req.Host, t.hosts)
	}
	switch {
	case err != nil:
	case allow(req.URL.Scheme, host, t.named) == nil:
		return t.base.RoundTrip(req)
	case t.public != nil:
		return t.public.RoundTrip(req)
	default:
		err = refusal("the hosts have *, so the address that is dialled must be checked; give confine.Transport an *http.Transport whose only dialer is DialContext, and wrap the result")
	}
	if req.Body != nil {
		req.Body.Close()
	}
	return nil, err
}

// CloseIdleConnections lets [http.Client.CloseIdleConnections] reach the base.
func (t *transport) CloseIdleConnections() {
	(&http.Client{Transport: t.base}).CloseIdleConnections()
	if t.public != nil {
		(&http.Client{Transport: t.public}).CloseIdleConnections()
	}
}

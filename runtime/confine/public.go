package confine

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// anyPublic is the name in the entry of hosts that covers every public host.
const anyPublic = "*"

var (
	// special holds IANA's special-purpose blocks, multicast, and the address at
	// which Azure's hosts serve their guests. Of IPv6 it lists only those in global.
	special = prefixes("0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 " +
		"192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 " +
		"2001::/23 2001:db8::/32 2002::/16 3fff::/20")
	global = netip.MustParsePrefix("2000::/3")
	nat64  = netip.MustParsePrefix("64:ff9b::/96")

	localDomains = strings.Fields("localhost localdomain localdomain4 localdomain6 local internal arpa lan home corp svc onion")
)

func prefixes(list string) (all []netip.Prefix) {
	for text := range strings.FieldsSeq(list) {
		all = append(all, netip.MustParsePrefix(text))
	}
	return all
}

func publicAddr(addr netip.Addr) bool {
	return (addr.Is4() || global.Contains(addr)) && !slices.ContainsFunc(special, func(p netip.Prefix) bool { return p.Contains(addr) })
}

func (e endpoint) public() bool {
	if e.name == "" {
		return publicAddr(e.addr)
	}
	dot := strings.LastIndexByte(e.name, '.')
	return dot >= 0 && !slices.Contains(localDomains, e.name[dot+1:])
}

// publicAnswer is publicAddr for a resolver's answer, which may be IPv4 in the form of IPv6.
func publicAnswer(addr netip.Addr) bool {
	if nat64.Contains(addr) {
		bytes := addr.As16()
		addr = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return publicAddr(addr.Unmap())
}

type lookupFunc func(ctx context.Context, network, host string) ([]netip.Addr, error)

// publicOnly returns a copy of base that connects only to public addresses, or
// nil if base makes its connections in a way that cannot be checked.
func publicOnly(base http.RoundTripper, lookup lookupFunc) http.RoundTripper {
	plain, ok := base.(*http.Transport)
	if !ok || plain.DialTLSContext != nil || plain.DialTLS != nil || plain.Dial != nil { //nolint:staticcheck // the old fields still take effect
		return nil
	}
	checked, dial := plain.Clone(), plain.DialContext
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	checked.Proxy = nil // a proxy would resolve the name itself
	checked.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		addrs, err := lookup(ctx, "ip", host)
		if err != nil {
			return nil, err
		}
		if len(addrs) == 0 || slices.ContainsFunc(addrs, func(addr netip.Addr) bool { return !publicAnswer(addr) }) {
			return nil, refusal("the host must resolve only to public addresses")
		}
		// The address is dialled and not the name, which could resolve otherwise a second time.
		var failed error
		for _, addr := range addrs {
			conn, err := dial(ctx, network, net.JoinHostPort(addr.Unmap().String(), port))
			if err == nil {
				return conn, nil
			}
			failed = errors.Join(failed, err)
		}
		return nil, failed
	}
	return checked
}

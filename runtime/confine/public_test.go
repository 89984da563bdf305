package confine

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func TestAnyPublicHost(t *testing.T) {
	for _, host := range strings.Fields(`localhost LOCALHOST:80 a.localhost localhost. intranet db.internal printer.local 127.0.0.1 127.9.9.9 127.1 2130706433
		0x7f000001 0x7f.0.0.1 0177.0.0.1 127.0.0.01 0 0.0.0.0 10.0.0.1 172.31.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255 192.0.2.1
		[::1] [::] [::ffff:127.0.0.1] [::ffff:7f00:1] [::7f00:1] [fe80::1] [fe80::1%25eth0] [fd00::1] [fec0::1] [ff02::1] [64:ff9b::a00:1] [2002:7f00:1::] [2001::1]
		example.com@127.0.0.1 127.0.0.1\@example.com %6cocalhost ①②⑦.0.0.1 127。0。0。1 127.0.0.1. *`) {
		if Hosts("http://"+host+"/", []string{"*"}) == nil {
			t.Errorf("%s passes", host)
		}
	}
	for _, host := range strings.Fields("example.com a.b.example.org:8443 localhost.example.com 8.8.8.8 172.32.0.1 [2606:4700::1111]") {
		if err := Hosts("https://"+host+"/", []string{"*"}); err != nil {
			t.Errorf("%s: %v", host, err)
		}
	}
	if only := []string{"*:443"}; Hosts("https://example.com", only) != nil || Hosts("http://example.com", only) == nil {
		t.Error("*:443 does not cover just that port")
	}
}

// Nothing here connects: the resolver is a table, and the dialer only takes notes.
func TestDialsOnlyPublicAddresses(t *testing.T) {
	answers := map[string]string{
		"public.example": "::ffff:8.8.8.8", "private.example": "10.0.0.1", "mixed.example": "8.8.8.8 ::1",
		"mapped.example": "::ffff:127.0.0.1", "nat.example": "64:ff9b::a00:1", "named.example": "10.0.0.1",
	}
	lookup := func(_ context.Context, _, host string) (addrs []netip.Addr, _ error) {
		for text := range strings.FieldsSeq(answers[host]) {
			addrs = append(addrs, netip.MustParseAddr(text))
		}
		return addrs, nil
	}
	var dialled []string
	errNoted := errors.New("noted")
	base := &http.Transport{DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
		dialled = append(dialled, address)
		return nil, errNoted
	}}
	get := func(base http.RoundTripper, host string) error {
		resp, err := (&http.Client{Transport: newTransport([]string{"*", "named.example"}, base, lookup)}).Get("http://" + host)
		if err == nil {
			resp.Body.Close()
		}
		return err
	}
	for host := range answers {
		want, wantErr := map[string][]string{"public.example": {"8.8.8.8:80"}, "named.example": {"named.example:80"}}[host], errNoted
		if want == nil {
			wantErr = ErrOutside
		}
		dialled = nil
		if err := get(base, host); !errors.Is(err, wantErr) || !slices.Equal(dialled, want) {
			t.Errorf("%s: dialled %q: %v", host, dialled, err)
		}
	}
	if err := get(struct{ http.RoundTripper }{base}, "public.example"); !errors.Is(err, ErrOutside) {
		t.Errorf("a transport whose dialer cannot be checked gives %v", err)
	}
}

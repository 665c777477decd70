package safehttp

import (
	"net/netip"
	"slices"
)

// globalUnicast is the only part of IPv6 that is in public use. The rest holds loopback,
// link-local and unique local addresses, multicast, and NAT64, which reaches any IPv4 address.
var globalUnicast = netip.MustParsePrefix("2000::/3")

// special are the other ranges that are not the public internet.
var special = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),        // this host
	netip.MustParsePrefix("10.0.0.0/8"),       // private
	netip.MustParsePrefix("100.64.0.0/10"),    // carrier NAT
	netip.MustParsePrefix("127.0.0.0/8"),      // loopback
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's host, which only looks public
	netip.MustParsePrefix("169.254.0.0/16"),   // link-local, and so most clouds' metadata
	netip.MustParsePrefix("172.16.0.0/12"),    // private
	netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
	netip.MustParsePrefix("192.0.2.0/24"),     // documentation
	netip.MustParsePrefix("192.88.99.0/24"),   // 6to4 relays
	netip.MustParsePrefix("192.168.0.0/16"),   // private
	netip.MustParsePrefix("198.18.0.0/15"),    // benchmarking
	netip.MustParsePrefix("198.51.100.0/24"),  // documentation
	netip.MustParsePrefix("203.0.113.0/24"),   // documentation
	netip.MustParsePrefix("224.0.0.0/3"),      // multicast, reserved and broadcast
	netip.MustParsePrefix("2001::/23"),        // protocol assignments, with Teredo
	netip.MustParsePrefix("2001:db8::/32"),    // documentation
	netip.MustParsePrefix("2002::/16"),        // 6to4
	netip.MustParsePrefix("3fff::/20"),        // documentation
}

// Permits reports whether addr is on the public internet, or in one of the allowed ranges.
func Permits(addr netip.Addr, allowed []netip.Prefix) bool {
	return within(allowed, addr) || (addr.Unmap().Is4() || globalUnicast.Contains(addr.WithZone(""))) && !within(special, addr)
}

func within(ranges []netip.Prefix, addr netip.Addr) bool {
	// No prefix contains an address that has a zone, or an IPv4 address in IPv6's form.
	addr = addr.WithZone("").Unmap()
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr) })
}

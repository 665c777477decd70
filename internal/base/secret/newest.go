package secret

import "encoding/hex"

// Newest returns the ring of r's newest key alone.
func (r Ring) Newest() Ring { return Ring{keys: func() []string { return r.keys()[:1] }} }

// Len returns the number of keys in r.
func (r Ring) Len() int { return len(r.keys()) }

// Fingerprint tells r's newest key from others, and gives none of it away.
func (r Ring) Fingerprint() string { return hex.EncodeToString(r.Derive("fingerprint")[0][:6]) }

package storage

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// Size is a number of bytes. A gigabyte is 10^9 of them.
type Size int64

func (s Size) String() string { return humanize.Bytes(uint64(max(s, 0))) }

// UnmarshalText takes a number with its unit, or 0. It refuses a comma, which may be a decimal mark or not.
func (s *Size) UnmarshalText(text []byte) error {
	given := strings.TrimSpace(string(text))
	size, err := humanize.ParseBytes(given)
	hasUnit := strings.TrimRight(given, "0123456789.") == given
	if err != nil || size > math.MaxInt64 || strings.Contains(given, ",") || given != "0" && (!hasUnit || size == 0) {
		return fmt.Errorf("expected a size such as 500MB or 2.5GB, or 0 for no quota, not %q", text)
	}
	*s = Size(size)
	return nil
}

package when

import (
	_ "embed" // the names of the zones
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a container may have no zone files

	"github.com/postern-mcp/postern/internal/base/fault"
)

var (
	// zones spares reading a zone's file for every event. zoneName bounds what it can hold.
	zones sync.Map
	// zoneName leaves out what only this machine knows (Local, posix/…), and abbreviations such as EST, which ignore summer time.
	zoneName = regexp.MustCompile(`^(UTC|GMT|[A-Z][A-Za-z]+(/[A-Z][A-Za-z0-9_+-]*){1,2})$`)
)

// Zone returns the time zone with an IANA name, or a refusal that blames field.
func Zone(field, name string) (*time.Location, error) {
	name = strings.ReplaceAll(strings.TrimSpace(name), " ", "_")
	if known, ok := zones.Load(name); ok {
		zone, _ := known.(*time.Location)
		return zone, nil
	}
	if zoneName.MatchString(name) {
		if zone, err := time.LoadLocation(name); err == nil {
			zones.Store(name, zone)
			return zone, nil
		}
	}
	return nil, fault.New(fault.ValueInvalid, "%s: %.60q is not a known time zone.", field, name).On(field).
		Expecting("an IANA name, such as Europe/Berlin, America/New_York or UTC.")
}

//go:embed zones.txt
var zoneNames string

// ZoneNames returns the zones to choose among: UTC, and those of the IANA database's zone.tab. Zone takes older names too.
func ZoneNames() []string { return strings.Fields(zoneNames) }

package profile_test

import (
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestAMemberSetsOnlyTheirOwnProfile(t *testing.T) {
	t.Parallel()
	f := tenanttest.New(t, dbtest.New(t), nil)
	owner, profiles := f.Workspace("acme"), profile.New(f.DB)
	viewer := f.Member(owner, access.ViewerRole)
	nights := profile.Settings{TimeZone: "Europe/Berlin", Days: []time.Weekday{time.Saturday}, Start: "22:00", End: "06:00"}

	tenanttest.Expect(t, "a viewer's own profile", profiles.Set(t.Context(), viewer, nights), "")
	tenanttest.Expect(t, "through a key", profiles.Set(t.Context(), f.Key(owner, access.CalendarWrite), nights), fault.AccessDenied)
	tenanttest.Expect(t, "an unknown zone", profiles.Set(t.Context(), owner, profile.Settings{TimeZone: "Berlin", Start: "09:00", End: "17:00"}), fault.ValueInvalid)

	if got, err := profiles.Get(t.Context(), owner); err != nil || got.Chosen || got.Zone != time.UTC {
		t.Errorf("the owner has %+v, %v; want the default", got, err)
	}
	got, err := profiles.Get(t.Context(), viewer)
	if err != nil {
		t.Fatal(err)
	}
	saturday := time.Date(2027, 3, 27, 0, 0, 0, 0, time.UTC)
	if start, end, ok := got.Shift(saturday); !ok || start.Format(time.RFC3339) != "2027-03-27T22:00:00+01:00" || end.Sub(start) != 7*time.Hour {
		t.Errorf("the night when clocks go forward runs from %v to %v, want seven hours from 22:00", start, end)
	}
	if _, _, ok := got.Shift(saturday.AddDate(0, 0, 1)); ok {
		t.Error("Sunday has a shift")
	}
}

package views

// Glyph is the outline of an icon, as an SVG path on a grid of 16 by 16.
type Glyph string

// The icons.
const (
	IconAlert        Glyph = "M8 2.2 14.3 13H1.7ZM8 6.5v2.8M8 11.2v.1"
	IconArrowDown    Glyph = "M8 3v10M4.5 9.5 8 13l3.5-3.5"
	IconArrowRight   Glyph = "M3 8h10M9.5 4.5 13 8l-3.5 3.5"
	IconArrowUp      Glyph = "M8 13V3M4.5 6.5 8 3l3.5 3.5"
	IconBuilding     Glyph = "M3 14V2.5h7V14M10 6.5h3V14M1.8 14h12.4M5.5 5.2h2M5.5 8h2M5.5 10.8h2"
	IconCheck        Glyph = "m3.2 8.5 3.2 3.2 6.4-7.2"
	IconCheckCircle  Glyph = circle + "M5.4 8.2l1.8 1.8 3.4-3.8"
	IconChevronLeft  Glyph = "M10 3.5 5.5 8l4.5 4.5"
	IconChevronRight Glyph = "M6 3.5 10.5 8 6 12.5"
	IconChevrons     Glyph = "M5.2 6 8 3.2 10.8 6M5.2 10 8 12.8 10.8 10"
	IconClock        Glyph = circle + "M8 4.8V8l2.2 1.4"
	IconClose        Glyph = "m4 4 8 8M12 4l-8 8"
	IconContact      Glyph = "M3 3h10a1.2 1.2 0 0 1 1.2 1.2v7.6A1.2 1.2 0 0 1 13 13H3a1.2 1.2 0 0 1-1.2-1.2V4.2A1.2 1.2 0 0 1 3 3ZM8 5.4a1.6 1.6 0 1 0 0 3.2 1.6 1.6 0 0 0 0-3.2ZM4.8 13c.3-1.5 1.5-2.4 3.2-2.4s2.9.9 3.2 2.4"
	IconCopy         Glyph = "M6.8 5.8h6a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1h-6a1 1 0 0 1-1-1v-6a1 1 0 0 1 1-1ZM3.2 10.2a1 1 0 0 1-1-1v-6a1 1 0 0 1 1-1h6a1 1 0 0 1 1 1"
	IconDownload     Glyph = "M8 2.5V10M5 7l3 3 3-3" + tray
	IconFile         Glyph = "M9 1.8H3.5v12.4h9V5.3ZM9 1.8v3.5h3.5M6 8.5h4M6 11h4"
	IconGate         Glyph = "M3.5 14V8c0-2.9 1.7-4.8 4.5-6 2.8 1.2 4.5 3.1 4.5 6v6M2 14h12M9.8 9v1"
	IconInfo         Glyph = circle + "M8 7.5V11M8 5.1v.1"
	IconKey          Glyph = "M5.2 7.8a3 3 0 1 0 0 6 3 3 0 0 0 0-6ZM7.4 8.6l6-6M12 4l2 2M9.9 6.1l1.5 1.5"
	IconLock         Glyph = "M3.5 7h9v6.8h-9ZM5.5 7V4.8a2.5 2.5 0 0 1 5 0V7M8 9.8V11"
	IconMail         Glyph = "M2 3.5h12v9H2ZM2.2 4 8 8.8 13.8 4"
	IconMenu         Glyph = "M2.5 4h11M2.5 8h11M2.5 12h11"
	IconPeople       Glyph = "M6 2.8a2.4 2.4 0 1 0 0 4.8 2.4 2.4 0 0 0 0-4.8ZM1.6 13.2C2 11.1 3.6 9.9 6 9.9s4 1.2 4.4 3.3M10.6 3a2.4 2.4 0 0 1 0 4.4M12.2 10.2c1.2.5 2 1.5 2.2 3"
	IconPerson       Glyph = "M8 2.4a2.6 2.6 0 1 0 0 5.2 2.6 2.6 0 0 0 0-5.2ZM3 13.6c.4-2.4 2.3-3.7 5-3.7s4.6 1.3 5 3.7"
	IconPlug         Glyph = "M6 1.8V5M10 1.8V5M4 5h8v2.5a4 4 0 0 1-8 0ZM8 11.5v2.7"
	IconPlus         Glyph = "M8 3v10M3 8h10"
	IconRotate       Glyph = "M13.2 9.5A5.4 5.4 0 1 1 12.6 5M13 2v3.3H9.7"
	IconSearch       Glyph = "M7 2.4a4.6 4.6 0 1 0 0 9.2 4.6 4.6 0 0 0 0-9.2ZM10.4 10.4l3.3 3.3"
	IconShield       Glyph = "M8 1.8 13.2 3.6V8c0 3-2.2 5.1-5.2 6.2C5 13.1 2.8 11 2.8 8V3.6Z"
	IconSignOut      Glyph = "M6.5 2.5H3v11h3.5M6.5 8h7.3M11 5l3 3-3 3"
	IconTable        Glyph = "M2.2 2.8h11.6v10.4H2.2ZM2.2 6.2h11.6M6.2 6.2v7"
	IconTag          Glyph = "M2.2 2.2h5.4l6.2 6.2-5.4 5.4-6.2-6.2ZM5.3 5.3h.1"
	IconTrash        Glyph = "M2.5 4.2h11M6 4.2v-2h4v2M3.8 4.2l.7 9.6h7l.7-9.6M6.7 7v4M9.3 7v4"
	IconUpload       Glyph = "M8 10V2.5M5 5.5l3-3 3 3" + tray

	circle = "M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8Z"
	tray   = "M2.5 10.5v2a1 1 0 0 0 1 1h9a1 1 0 0 0 1-1v-2"
)

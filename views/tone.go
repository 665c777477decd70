package views

import "hash/crc32"

// Tone is the colour of a badge or a notice.
type Tone string

// The tones. Violet means nothing, and only tells labels apart.
const (
	Neutral Tone = "neutral"
	Success Tone = "success"
	Warning Tone = "warning"
	Danger  Tone = "danger"
	Info    Tone = "info"
	Violet  Tone = "violet"
)

func (t Tone) icon() Glyph {
	switch t {
	case Success:
		return IconCheckCircle
	case Warning, Danger:
		return IconAlert
	default:
		return IconInfo
	}
}

// role decides whether a screen reader interrupts for a notice.
func (t Tone) role() string {
	if t == Danger {
		return "alert"
	}
	return "status"
}

// labelTones tell labels apart. Danger is left out, because it would read as a verdict.
var labelTones = []Tone{Info, Violet, Success, Warning}

// toneOf gives the same text the same tone on every page.
func toneOf(text string) Tone {
	return labelTones[int(crc32.ChecksumIEEE([]byte(text))>>1)%len(labelTones)]
}

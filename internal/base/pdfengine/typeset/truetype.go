package typeset

import (
	"encoding/binary"
	"image"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// trueType writes a new font from outlines, with only the tables that a PDF needs. Unlike cutting
// down the original, that works for every format, and for glyphs from several faces.
func trueType(glyphs []glyph) []byte {
	var glyf, loca, hmtx []byte
	var all image.Rectangle
	var mostPoints, mostContours, widest int
	for _, g := range glyphs {
		s := trace(g.outline)
		loca = append32(loca, len(glyf))
		glyf = padded(s.appendTo(glyf))
		hmtx = append16(hmtx, g.advance, s.bounds.Min.X)
		all = all.Union(s.bounds)
		mostPoints, mostContours, widest = max(mostPoints, len(s.points)), max(mostContours, len(s.ends)), max(widest, g.advance)
	}
	loca = append32(loca, len(glyf))

	const version, magic, baselineAtZero, longOffsets, ascent, descent = 1 << 16, 0x5f0f3cf5, 3, 1, 1854, -434
	head := append16(append32(nil, version, version, 0, magic), baselineAtZero, em)
	head = append(head, make([]byte, 16)...) // two dates
	head = append16(head, all.Min.X, all.Min.Y, all.Max.X, all.Max.Y, 0, 8, 2, longOffsets, 0)
	hhea := append16(append32(nil, version), ascent, descent, 0, widest, all.Min.X, 0, all.Max.X, 1, 0, 0, 0, 0, 0, 0, 0, len(glyphs))
	maxp := append16(append32(nil, version), len(glyphs), mostPoints, mostContours, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0)

	tags, tables := []string{"glyf", "head", "hhea", "hmtx", "loca", "maxp"}, [][]byte{glyf, head, hhea, hmtx, loca, maxp}
	out := append16(append32(nil, version), len(tables), 64, 2, 32) // the last three are for a binary search of six
	start := len(out) + 16*len(tables)
	var body []byte
	for i, table := range tables {
		out = append32(append(out, tags[i]...), checksum(padded(table)), start+len(body), len(table))
		body = padded(append(body, table...))
	}
	out = append(out, body...)
	const wantedSum, adjustmentAt = 0xb1b0afba, 8
	copy(out[start+len(glyf)+adjustmentAt:], append32(nil, wantedSum-checksum(out)))
	return out
}

// shape is an outline in TrueType's terms: quadratic curves, with y going up.
type shape struct {
	points  []image.Point
	onCurve []byte
	ends    []int // the last point of each contour
	bounds  image.Rectangle
}

func trace(outline sfnt.Segments) (s shape) {
	const off, on = 0, 1
	add := func(kind byte, p fixed.Point26_6) {
		point := image.Pt(int(p.X), -int(p.Y))
		s.points, s.onCurve = append(s.points, point), append(s.onCurve, kind)
		s.bounds = s.bounds.Union(image.Rectangle{point, point.Add(image.Pt(1, 1))})
		s.ends[len(s.ends)-1] = len(s.points) - 1
	}
	var at fixed.Point26_6
	for _, segment := range outline {
		switch to := segment.Args; segment.Op {
		case sfnt.SegmentOpMoveTo:
			s.ends, at = append(s.ends, 0), to[0]
		case sfnt.SegmentOpLineTo:
			at = to[0]
		case sfnt.SegmentOpQuadTo:
			add(off, to[0])
			at = to[1]
		case sfnt.SegmentOpCubeTo:
			// Two quadratic curves come close enough to a cubic one.
			add(off, between(at, to[0], 0.75))
			add(off, between(to[2], to[1], 0.75))
			at = to[2]
		}
		add(on, at)
	}
	return s
}

func between(a, b fixed.Point26_6, share float64) fixed.Point26_6 {
	return a.Add(b.Sub(a).Mul(fixed.Int26_6(share * 64)))
}

func (s shape) appendTo(out []byte) []byte {
	if len(s.points) == 0 {
		return out
	}
	out = append16(out, len(s.ends), s.bounds.Min.X, s.bounds.Min.Y, s.bounds.Max.X, s.bounds.Max.Y)
	out = append(append16(append16(out, s.ends...), 0), s.onCurve...) // 0: no hinting
	var ys []byte
	var last image.Point
	for _, p := range s.points {
		out, ys, last = append16(out, p.X-last.X), append16(ys, p.Y-last.Y), p
	}
	return append(out, ys...)
}

func append16(out []byte, values ...int) []byte {
	for _, value := range values {
		out = binary.BigEndian.AppendUint16(out, uint16(value))
	}
	return out
}

func append32(out []byte, values ...int) []byte {
	for _, value := range values {
		out = binary.BigEndian.AppendUint32(out, uint32(value))
	}
	return out
}

func padded(data []byte) []byte { return append(data, make([]byte, -len(data)&3)...) }

func checksum(data []byte) (sum int) {
	for i := 0; i < len(data); i += 4 {
		sum += int(binary.BigEndian.Uint32(data[i:]))
	}
	return sum
}

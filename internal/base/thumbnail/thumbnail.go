// Package thumbnail makes a small JPEG of a picture that anyone may have sent.
package thumbnail

import (
	"bytes"
	"context"
	"errors"
	"image"
	_ "image/gif" // each format registers its decoder
	"image/jpeg"
	_ "image/png" // likewise

	_ "golang.org/x/image/bmp" // likewise
	"golang.org/x/image/draw"
	_ "golang.org/x/image/tiff" // likewise
	_ "golang.org/x/image/webp" // likewise
)

// Type is the media type of every thumbnail.
const Type = "image/jpeg"

const (
	// Side is the most pixels of a thumbnail's longer side.
	Side = 1024
	// A few bytes can declare any size. A phone's photograph has up to 50 million pixels, of fewer bytes each.
	maxPixels, maxJPEGPixels = 25 << 20, 50 << 20
)

// The reasons why a file has no thumbnail.
var (
	ErrNotAPicture = errors.New("not a picture of a known format")
	ErrTooLarge    = errors.New("the picture has too many pixels")
)

// turns bounds the memory that decoded pictures take.
var turns = make(chan struct{}, 2)

// Of returns a picture upright, on white, and scaled down to Side if it is larger.
func Of(ctx context.Context, data []byte) ([]byte, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch pixels := int64(config.Width) * int64(config.Height); {
	case err != nil || pixels <= 0:
		return nil, ErrNotAPicture
	case pixels > maxJPEGPixels || pixels > maxPixels && format != "jpeg":
		return nil, ErrTooLarge
	}
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, ErrNotAPicture
	}
	// Two cheap steps are nearly as smooth as one good one, which takes seconds for a photograph.
	small := within(within(picture, 2*Side), Side)
	var out bytes.Buffer
	err = jpeg.Encode(&out, upright(small, orientation(data)), &jpeg.Options{Quality: 75})
	return out.Bytes(), err
}

func within(picture image.Image, side int) *image.RGBA {
	size := picture.Bounds().Size()
	longer := max(size.X, size.Y, side)
	scaled := image.NewRGBA(image.Rect(0, 0, max(1, size.X*side/longer), max(1, size.Y*side/longer)))
	draw.Draw(scaled, scaled.Rect, image.White, image.Point{}, draw.Src)
	draw.ApproxBiLinear.Scale(scaled, scaled.Rect, picture, picture.Bounds(), draw.Over, nil)
	return scaled
}

// orientation returns the Exif value that says how the camera was held, from 1 to 8, or 0.
// It looks for the tag's entry, in either byte order, which is the same in every file but for its value.
func orientation(data []byte) byte {
	_, exif, _ := bytes.Cut(data[:min(len(data), 8<<10)], []byte("Exif\x00\x00"))
	for _, entry := range []string{"\x01\x12\x00\x03\x00\x00\x00\x01\x00", "\x12\x01\x03\x00\x01\x00\x00\x00"} {
		if _, value, _ := bytes.Cut(exif, []byte(entry)); len(value) > 0 && value[0] <= 8 {
			return value[0]
		}
	}
	return 0
}

func upright(picture *image.RGBA, orientation byte) *image.RGBA {
	if orientation <= 1 {
		return picture
	}
	width, height := picture.Rect.Dx(), picture.Rect.Dy()
	mirrored, flipped, transposed := orientation%4 >= 2, orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7, orientation >= 5
	if transposed {
		mirrored, width, height = orientation >= 7, height, width
	}
	turned := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			from := image.Pt(x, y)
			if transposed {
				from = image.Pt(y, x)
			}
			if mirrored {
				from.X = picture.Rect.Dx() - 1 - from.X
			}
			if flipped {
				from.Y = picture.Rect.Dy() - 1 - from.Y
			}
			turned.SetRGBA(x, y, picture.RGBAAt(from.X, from.Y))
		}
	}
	return turned
}

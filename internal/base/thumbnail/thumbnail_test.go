package thumbnail_test

import (
	"bytes"
	"errors"
	"image"
	"image/draw"
	"image/jpeg"
	"slices"
	"testing"

	"github.com/postern-mcp/postern/internal/base/thumbnail"
)

func TestAPhotographComesUpright(t *testing.T) {
	t.Parallel()
	stored := image.NewGray(image.Rect(0, 0, 64, 32)) // black, but for its top left corner
	draw.Draw(stored, image.Rect(0, 0, 16, 16), image.White, image.Point{}, draw.Src)
	var file bytes.Buffer
	if err := jpeg.Encode(&file, stored, nil); err != nil {
		t.Fatal(err)
	}
	for orientation, corner := range map[byte]image.Point{1: {4, 4}, 2: {60, 4}, 3: {60, 28}, 4: {4, 28}, 5: {4, 4}, 6: {28, 4}, 7: {28, 60}, 8: {4, 60}} {
		exif := append([]byte("Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"), orientation, 0, 0, 0, 0, 0, 0)
		data, err := thumbnail.Of(t.Context(), slices.Concat([]byte{0xff, 0xd8, 0xff, 0xe1, 0, byte(len(exif) + 2)}, exif, file.Bytes()[2:]))
		if err != nil {
			t.Fatal(err)
		}
		shown, err := jpeg.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		if red, _, _, _ := shown.At(corner.X, corner.Y).RGBA(); red < 0xc000 || (shown.Bounds().Dx() == 32) != (orientation >= 5) {
			t.Errorf("orientation %d: the white corner is not at %v of %v", orientation, corner, shown.Bounds())
		}
	}
}

func TestWhatCannotBeScaledIsRefused(t *testing.T) {
	t.Parallel()
	for data, want := range map[string]error{"GIF89a\xff\xff\xff\xff\x00\x00\x00": thumbnail.ErrTooLarge, "GIF89a\x01\x00\x01\x00\x00\x00\x00": thumbnail.ErrNotAPicture, "text": thumbnail.ErrNotAPicture} {
		if _, err := thumbnail.Of(t.Context(), []byte(data)); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", data, err, want)
		}
	}
}

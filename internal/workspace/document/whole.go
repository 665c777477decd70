package document

import (
	"io"

	"github.com/postern-mcp/postern/internal/base/blob"
)

// Load reads u into memory for another feature to keep, and settles its name and type as a drive would.
func (u Upload) Load() (file Outside, err error) {
	if file.Name, err = CleanFilename(FieldFile, u.Name); err != nil {
		return Outside{}, err
	}
	if file.Data, err = io.ReadAll(io.LimitReader(u.Content, blob.MaxSize+1)); err != nil {
		return Outside{}, err
	}
	if len(file.Data) > blob.MaxSize {
		return Outside{}, blob.ErrTooLarge
	}
	file.Type, err = typeOf(file.Name, u.Type, file.Data[:min(len(file.Data), sniffedBytes)])
	return file, err
}

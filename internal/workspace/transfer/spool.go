package transfer

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

// File is a temporary file, ready to read from its start. Close it to free its space.
type File struct {
	*io.SectionReader

	file *os.File
}

// Close removes the file.
func (f *File) Close() error {
	err := f.file.Close()
	_ = os.Remove(f.file.Name()) // already gone, except on Windows
	return err
}

// spool returns a File of whatever fill writes.
func spool(fill func(io.Writer) error) (*File, error) {
	file, err := os.CreateTemp("", "postern-csv-")
	if err != nil {
		return nil, fmt.Errorf("make a temporary file: %w", err)
	}
	// Without a name, users' data cannot outlive a process that is killed.
	_ = os.Remove(file.Name())
	f := &File{file: file}
	if err := fill(file); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	f.SectionReader = io.NewSectionReader(file, 0, size)
	return f, nil
}

// copyOf returns a copy of source, or of as much as shows it to be past the limit.
func copyOf(source io.Reader) (*File, error) {
	return spool(func(w io.Writer) error {
		_, err := io.Copy(w, io.LimitReader(source, sheet.MaxBytes+1))
		return err
	})
}

// seekable returns source if it can seek, and otherwise a copy.
func seekable(source io.Reader) (file io.ReadSeeker, release func(), err error) {
	if file, ok := source.(io.ReadSeeker); ok {
		if _, err := file.Seek(0, io.SeekCurrent); err == nil { // a pipe has the method too
			return file, func() {}, nil
		}
	}
	copied, err := copyOf(source)
	if err != nil {
		return nil, nil, err
	}
	return copied, func() { _ = copied.Close() }, nil
}

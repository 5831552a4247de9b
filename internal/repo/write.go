package repo

import (
	"errors"
	"io/fs"
	"os"
)

// WriteNew writes a file that must not exist yet, and returns once it is on disk. If the path is taken, even by a
// link, the error is [fs.ErrExist]. After any other error no file is left. It makes no temporary copy of data.
func WriteNew(path string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

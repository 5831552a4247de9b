package keygen

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/precast-krm/precast/internal/onionkey"
)

// maxImportSize is far above a key file's size. It ends the reading of an endless file such as /dev/zero.
const maxImportSize = 1 << 16

// key returns a new key, or the imported one. After an error the result must not be used.
func (r *run) key() onionkey.Key {
	if r.Import == "" {
		return onionkey.Generate()
	}
	file, err := r.readImport()
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	var key onionkey.Key
	if err != nil {
		r.report.Errorf(nil, "--import %s cannot be read: %v; name tor's file hs_ed25519_secret_key", r.Import, err)
	} else if key, err = onionkey.Parse(file); err != nil {
		r.report.Errorf(nil, "--import %s %v; name tor's file hs_ed25519_secret_key", r.Import, err)
	}
	return key
}

func (r *run) readImport() ([]byte, error) {
	input := r.Stdin
	if r.Import != "-" {
		file, err := os.Open(r.Import)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	return io.ReadAll(io.LimitReader(input, maxImportSize))
}

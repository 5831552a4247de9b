package onionkey

import "fmt"

// CheckKey checks that a key file is for this address, or for any if it is empty. Its errors continue
// a sentence about the file. They leave out the file's own address, which may be a private service's.
func (a Address) CheckKey(file []byte) error {
	key, err := Parse(file)
	switch {
	case err != nil:
		return fmt.Errorf("%w; it must be tor's file hs_ed25519_secret_key, so it needs a reference with decode=base64", err)
	case a != "" && a != key.Address():
		return fmt.Errorf("is not the key of the pinned address %s; name the right parameter, or correct the pin", a)
	}
	return nil
}

package onionkey

import (
	"crypto/sha3"
	"encoding/base32"
	"errors"
	"slices"
	"strings"
)

const (
	addressSuffix  = ".onion"
	addressLength  = 56
	addressVersion = 3
	publicKeySize  = 32
)

var torBase32 = base32.StdEncoding.WithPadding(base32.NoPadding)

// Address is an onion address as tor writes it: in lower case, with ".onion".
type Address string

func addressOf(public []byte) Address {
	version := []byte{addressVersion}
	checksum := sha3.Sum256(slices.Concat([]byte(".onion checksum"), public, version))
	encoded := torBase32.EncodeToString(slices.Concat(public, checksum[:2], version))
	return Address(strings.ToLower(encoded) + addressSuffix)
}

// ParseAddress reads an address in either letter case, with or without ".onion".
// Its errors continue a sentence about the text, as in "has a wrong checksum".
func ParseAddress(text string) (Address, error) {
	name := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), addressSuffix)
	decoded, err := torBase32.DecodeString(strings.ToUpper(name))
	if err != nil || len(name) != addressLength || len(decoded) < publicKeySize {
		return "", errors.New(`is not 56 letters and digits followed by ".onion"`)
	}
	address := addressOf(decoded[:publicKeySize])
	if string(address) != name+addressSuffix {
		return "", errors.New("has a wrong checksum, so it was mistyped")
	}
	return address, nil
}

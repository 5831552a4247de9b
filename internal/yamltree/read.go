package yamltree

import (
	"errors"
	"io"
	"os"
	"slices"
)

// Read reads all of r, or just enough of it to know that it is too much.
func (p *Parser) Read(r io.Reader) ([]byte, error) {
	// Chunks, as one growing buffer would take thrice the limit to reach it.
	const firstChunk, largestChunk = 4 << 10, 4 << 20
	var chunks [][]byte
	for size := firstChunk; ; size = min(2*size, largestChunk) {
		chunk := make([]byte, size)
		length, err := io.ReadFull(r, chunk)
		chunks = append(chunks, chunk[:length])
		switch {
		case p.read.Add(int64(length)) > MaxInput:
			return nil, tooMuchInput()
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return slices.Concat(chunks...), nil
		case err != nil:
			return nil, err
		}
	}
}

// ReadFile is [Parser.Read] for a file.
func (p *Parser) ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxInput {
		return nil, tooMuchInput()
	}
	return p.Read(file)
}

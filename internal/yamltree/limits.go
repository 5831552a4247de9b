package yamltree

import (
	"bytes"
	"fmt"
	"io"

	"github.com/precast-krm/precast/internal/repo"
)

// Limits on input, far above real use. docs/input.md states them.
const (
	// MaxInput is the most that one [Parser] reads, in bytes.
	MaxInput = 256 << 20
	// MaxDocument is the size of the largest document in a file, in bytes.
	MaxDocument = 16 << 20

	maxDepth = 200
	// maxValues is the most values in one document, as countValues counts them. Each costs some 200 bytes
	// as a node, however short its text. maxKeptValues is the most in all those that stay trees.
	maxValues     = 1_000_000
	maxKeptValues = 5_000_000
	// maxExpansion is the most that aliases may add to all that a Parser
	// reads, counting nodeCost for each node besides its text.
	maxExpansion = 32 << 20
	nodeCost     = 64
)

func overLimit(line int, format string, limit int) *Error {
	return &Error{Line: line, Message: fmt.Sprintf(format, limit), OverLimit: true}
}

var errTooMuchInput = overLimit(0, "the input is larger than the limit of %d MiB; render it in parts", MaxInput>>20)

func tooDeep(line int) *Error {
	return overLimit(line, "this is nested deeper than the limit of %d levels, or an alias refers to itself", maxDepth)
}

// checkSize refuses a document before it is parsed, which is when it takes memory.
func (p *Parser) checkSize(s span) error {
	switch {
	case p.LargeDocuments:
	case len(s.text) > MaxDocument:
		return overLimit(s.line, "this document is larger than the limit of %d MiB; split it with ---", MaxDocument>>20)
	case len(s.text) > maxValues && countValues(s.text) > maxValues:
		return overLimit(s.line, "this document has more values than the limit of %d; split it with ---", maxValues)
	case p.kept.Load() > 0 && p.kept.Load()+countValues(s.text) > maxKeptValues:
		return overLimit(0, "the input's JSON, lists and documents with anchors have more values than the limit of %d; "+
			"write them as plain YAML, or render them in parts", maxKeptValues)
	}
	return nil
}

// countValues counts the marks that can start a value. It needs no parser, and so no memory.
func countValues(text []byte) (count int64) {
	for _, mark := range []string{",", ":", "[", "- ", "-\t", "-\n", "? ", "?\t", "?\n", "{"} {
		count += int64(bytes.Count(text, []byte(mark)))
	}
	return count
}

// Read reads all of r, or just enough of it to know that it is too much.
func (p *Parser) Read(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxInput-p.read.Load()+1))
	if p.read.Add(int64(len(text))) > MaxInput {
		return nil, errTooMuchInput
	}
	return text, err
}

// ReadFile is [Parser.Read] for a file.
func (p *Parser) ReadFile(path string) ([]byte, error) {
	file, err := repo.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxInput {
		return nil, errTooMuchInput
	}
	return p.Read(file)
}

package yamltree

import (
	"io"

	"github.com/precast-krm/precast/internal/repo"
)

// Read reads all of r, or just enough of it to know that it is too much.
func (p *Parser) Read(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxInput-p.read.Load()+1))
	if p.read.Add(int64(len(text))) > MaxInput {
		return nil, tooMuchInput()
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
		return nil, tooMuchInput()
	}
	return p.Read(file)
}

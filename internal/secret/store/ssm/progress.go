package ssm

import (
	"fmt"
	"io"
	"sync"
)

const eraseLine = "\r\x1b[K"

// progress is one line on a terminal. A nil progress shows nothing.
type progress struct {
	mutex       sync.Mutex
	terminal    io.Writer
	done, total int
}

func startProgress(terminal io.Writer, jobs []*job) *progress {
	if terminal == nil || len(jobs) == 0 {
		return nil
	}
	p := &progress{terminal: terminal}
	for _, j := range jobs {
		p.total += len(j.wanted)
	}
	p.add(0)
	return p
}

func (p *progress) add(done int) {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done += done
	fmt.Fprintf(p.terminal, "%sreading parameters: %d of %d", eraseLine, p.done, p.total)
}

func (p *progress) erase() {
	if p != nil {
		fmt.Fprint(p.terminal, eraseLine)
	}
}

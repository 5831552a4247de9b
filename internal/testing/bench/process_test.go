//go:build linux

package bench

import (
	"bufio"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// floorVariable makes the test binary act as one of the floors.
const (
	floorVariable = "PRECAST_BENCH_FLOOR"
	streamFloor   = "stream"
	listFloor     = "list"
)

func TestMain(m *testing.M) {
	floors := map[string]func(io.Writer) error{streamFloor: copyStream, listFloor: copyList}
	doNothing, isFloor := floors[os.Getenv(floorVariable)]
	if !isFloor {
		os.Exit(m.Run())
	}
	output := bufio.NewWriter(os.Stdout)
	if err := errors.Join(doNothing(output), output.Flush()); err != nil {
		log.Fatal(err)
	}
}

// copyStream is the least that a program built on kyaml does. A shared encoder would cost more.
func copyStream(output io.Writer) error {
	nodes, err := (&kio.ByteReader{Reader: os.Stdin, OmitReaderAnnotations: true}).Read()
	for _, node := range nodes {
		_, writeErr := io.WriteString(output, "---\n")
		encoder := yaml.NewEncoder(output)
		err = errors.Join(err, writeErr, encoder.Encode(node.Document()), encoder.Close())
	}
	return err
}

// copyList is the same for a function, whose ResourceList is one document.
func copyList(output io.Writer) error {
	list := &kio.ByteReadWriter{Reader: os.Stdin, Writer: output, OmitReaderAnnotations: true}
	nodes, err := list.Read()
	if err != nil {
		return err
	}
	return list.Write(nodes)
}

// program is a command, and what its runs have cost.
type program struct {
	args, env []string
	// Input and output go through files, since a child's peak memory starts at
	// that of this process.
	stdin, stdout string
	exitCode      int

	times, processorTimes []time.Duration
	peakMemory            int64
}

func newProgram(b *testing.B, stdin string, args ...string) *program {
	b.Helper()
	return &program{args: args, stdin: stdin, stdout: filepath.Join(b.TempDir(), "output.yaml")}
}

// floor returns kyaml reading and writing a file.
func floor(b *testing.B, which, file string) *program {
	b.Helper()
	p := newProgram(b, file, os.Args[0])
	p.env = []string{floorVariable + "=" + which}
	return p
}

func (p *program) run(b *testing.B) {
	b.Helper()
	stdin, err := os.Open(p.stdin)
	require.NoError(b, err)
	defer stdin.Close()
	stdout, err := os.Create(p.stdout)
	require.NoError(b, err)
	defer stdout.Close()

	var stderr strings.Builder
	command := exec.CommandContext(b.Context(), p.args[0], p.args[1:]...)
	command.Env = append(os.Environ(), p.env...)
	command.Stdin, command.Stdout, command.Stderr = stdin, stdout, &stderr
	start := time.Now()
	err = command.Run()
	p.times = append(p.times, time.Since(start))
	require.Equal(b, p.exitCode, command.ProcessState.ExitCode(), "%s: %v: %.1000s", p.args, err, &stderr)
	p.processorTimes = append(p.processorTimes, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
	p.peakMemory = max(p.peakMemory, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10)
}

// alternate runs the programs in turn, so that noise falls on all alike.
func alternate(b *testing.B, runsPerRound int, programs ...*program) {
	b.Helper()
	for b.Loop() {
		for range runsPerRound {
			for _, p := range programs {
				p.run(b)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
}

func (p *program) seconds() float64 { return median(p.times) }

func (p *program) processorSeconds() float64 { return median(p.processorTimes) }

func (p *program) outputSize(b *testing.B) int64 {
	b.Helper()
	info, err := os.Stat(p.stdout)
	require.NoError(b, err)
	return info.Size()
}

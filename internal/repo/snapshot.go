package repo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Snapshot is a commit as a temporary folder, in which a file is written only when
// this package is asked for it. Making one changes nothing in the repository.
type Snapshot struct {
	// Dir is the top of the snapshot.
	Dir string
	// Root is the top of the working tree.
	Root Root

	cwd     string
	ctx     context.Context
	end     chan os.Signal
	removed chan struct{}

	mutex   sync.Mutex
	readers []*objectReader
	// folders holds those that have been written, by their real paths.
	folders map[string]folder
	err     error
}

// snapshots has the open ones as its keys. A path alone says which it lies in, as with a mount.
var snapshots sync.Map

// MergeBase returns the commit that a pull request into revision is compared
// with, in the repository that dir lies in. The caller closes it.
func MergeBase(ctx context.Context, dir, revision string) (*Snapshot, error) {
	root, err := git(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("--base needs git, and %s in a Git repository: %w", dir, err)
	}
	commit, err := git(ctx, root, "merge-base", "--end-of-options", revision, "HEAD")
	if _, silent := errors.AsType[*exec.ExitError](err); silent {
		return nil, fmt.Errorf("--base: HEAD and %q share no commit in this clone; fetch the history with "+
			"`git fetch --unshallow`, or with `fetch-depth: 0` in actions/checkout", revision)
	}
	if err != nil {
		return nil, fmt.Errorf("--base: Git knows no commit %q; check the name, or fetch it", revision)
	}
	ctx, stopGit := context.WithCancel(ctx)
	s := &Snapshot{
		Root: Root(Real(root)), cwd: Real("."), ctx: ctx,
		end: make(chan os.Signal, 1), removed: make(chan struct{}), folders: map[string]folder{},
	}
	signal.Notify(s.end, slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP, syscall.SIGTERM}, signal.Ignored)...)
	s.mutex.Lock()
	go s.removeAtEnd(stopGit)
	s.Dir, s.err = os.MkdirTemp(Real(os.TempDir()), "precast-base-")
	if s.err == nil {
		s.err = s.writeRepository(commit, s.Dir)
	}
	s.mutex.Unlock()
	if s.err != nil {
		return nil, s.Close()
	}
	snapshots.Store(s, nil)
	return s, nil
}

// Close removes the snapshot. An error says that Git failed to give a file, which then seemed not to exist.
func (s *Snapshot) Close() error {
	s.end <- nil
	<-s.removed
	return s.err
}

// removeAtEnd waits for [Snapshot.Close] or a signal, which then ends the program as it would have.
func (s *Snapshot) removeAtEnd(stopGit func()) {
	received := <-s.end
	stopGit()
	s.mutex.Lock()
	snapshots.Delete(s)
	for _, reader := range s.readers {
		_ = reader.process.Wait() // it was just killed
	}
	_ = os.RemoveAll(s.Dir) // it lies among the temporary files, which the system clears
	signal.Stop(s.end)
	if received != nil {
		_ = syscall.Kill(os.Getpid(), received.(syscall.Signal))
		return
	}
	s.mutex.Unlock()
	close(s.removed)
}

// Path returns the snapshot's counterpart of a path, or the path itself if it lies outside the
// repository. It follows no symlink within the repository, since the change may be to that link.
func (s *Snapshot) Path(path string) string {
	path = filepath.Clean(Resolve(s.cwd, path))
	outer := "/"
	for name := range strings.SplitSeq(path, "/") {
		outer = filepath.Join(outer, name)
		if inner, inside := strings.CutPrefix(Real(outer)+"/", string(s.Root)+"/"); inside {
			return filepath.Join(s.Dir, inner, strings.TrimPrefix(path, outer))
		}
	}
	return path
}

// Unchanged reports whether each path of the working tree leads to the same place as in the
// snapshot, and finds the same there: the same bytes, the same names in a folder, or nothing.
func (s *Snapshot) Unchanged(paths []string) bool {
	return !slices.ContainsFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool {
		before, now := Real(s.Path(path)), Real(path)
		return before != s.Path(now) || before != now && !bytes.Equal(describe(before), describe(now))
	})
}

func describe(path string) []byte {
	if content, err := os.ReadFile(path); err == nil {
		return append([]byte("file "), content...)
	}
	entries, err := ReadDir(path)
	description := fmt.Append(nil, err == nil)
	for _, entry := range entries {
		if entry.Name() != ".git" {
			description = fmt.Appendf(description, " %q %s", entry.Name(), entry.Type())
		}
	}
	return description
}

// fill writes what lies on the way to path, if that is in a snapshot. It returns the entries of a folder there.
func fill(path string) (entries folder) {
	for key := range snapshots.Range {
		s := key.(*Snapshot)
		if rest, inside := strings.CutPrefix(Resolve(s.cwd, path)+"/", s.Dir+"/"); inside {
			s.mutex.Lock()
			entries = s.folders[s.follow(s.Dir, rest)]
			s.mutex.Unlock()
		}
	}
	return entries
}

// follow writes each step of a path that starts in the real folder dir, and returns where it leads.
func (s *Snapshot) follow(dir, path string) string {
	for name := range strings.SplitSeq(path, "/") {
		entry := s.folders[dir][name]
		dir = filepath.Join(dir, name)
		if entry != nil && !entry.written {
			entry.written = true
			s.err = cmp.Or(s.write(entry), s.err)
		}
		if entry != nil && entry.Type() == fs.ModeSymlink {
			dir, _ = filepath.EvalSymlinks(dir) // if it leads nowhere, so does the path
		}
	}
	return dir
}

func (s *Snapshot) write(entry *treeEntry) error {
	if entry.IsDir() {
		err := os.Mkdir(entry.path, 0o700)
		if err == nil && entry.mode == submoduleMode {
			// One whose commit is not here stays empty. A side that needs it then does not render, and says so.
			_ = s.writeRepository(entry.object, entry.path)
		} else if err == nil {
			s.folders[entry.path], err = entry.objects.readTree(entry.object, entry.path)
		}
		return err
	}
	content, err := entry.objects.read(entry.object, entry.path)
	if err != nil {
		return err
	}
	if entry.Type() == fs.ModeSymlink {
		s.follow(filepath.Dir(entry.path), string(content))
		return os.Symlink(string(content), entry.path)
	}
	// Where letter case is ignored, two entries may have one place, and the first may be a symlink.
	return new(NewFiles).Write(entry.path, content)
}

func (s *Snapshot) writeRepository(commit, top string) error {
	objects, err := newObjectReader(s.ctx, string(s.Root)+strings.TrimPrefix(top, s.Dir), top)
	if err != nil {
		return err
	}
	s.readers = append(s.readers, objects)
	s.folders[top], err = objects.readTree(commit, top)
	// The folder .git marks the top, where the search for settings ends.
	return cmp.Or(err, os.Mkdir(filepath.Join(top, ".git"), 0o700))
}

package repo

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func git(ctx context.Context, dir string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

// mergeBase returns the last commit that HEAD shares with a revision.
func mergeBase(ctx context.Context, dir, revision string) (string, error) {
	commit, err := git(ctx, dir, "merge-base", "--end-of-options", revision, "HEAD")
	if _, silent := errors.AsType[*exec.ExitError](err); silent {
		return "", fmt.Errorf("--base: HEAD and %q share no commit in this clone; fetch the history with "+
			"`git fetch --unshallow`, or with `fetch-depth: 0` in actions/checkout", revision)
	}
	if err != nil {
		return "", fmt.Errorf("--base: Git knows no commit %q; check the name, or fetch it", revision)
	}
	return commit, nil
}

// objectReader asks one git process for the objects of a repository.
type objectReader struct {
	process  *exec.Cmd
	requests io.Writer
	replies  *bufio.Reader
	// top is the repository's folder in the snapshot.
	top string
}

func newObjectReader(ctx context.Context, dir, top string) (*objectReader, error) {
	process := exec.CommandContext(ctx, "git", "-C", dir, "cat-file", "--batch=%(objecttype)", "--filters")
	requests, requestsErr := process.StdinPipe()
	replies, repliesErr := process.StdoutPipe()
	err := errors.Join(requestsErr, repliesErr, process.Start())
	return &objectReader{process, requests, bufio.NewReader(replies), top}, err
}

// read returns an object as a checkout would write it at path. Git cannot tell its size after
// the filters, so the end is marked by the reply to a second request, for a name that is unknown.
func (r *objectReader) read(object, path string) ([]byte, error) {
	path, _ = filepath.Rel(r.top, path) // both are absolute
	unknown := "unknown-" + rand.Text()
	_, err := fmt.Fprintf(r.requests, "%s %s\n%s .\n", object, strings.ReplaceAll(path, "\n", " "), unknown)
	var reply, line []byte
	for end := []byte("\n" + unknown + " missing\n"); err == nil; {
		line, err = r.replies.ReadBytes('\n')
		reply = append(reply, line...)
		if whole, ended := bytes.CutSuffix(reply, end); ended {
			if _, content, found := bytes.Cut(whole, []byte("\n")); found {
				return content, nil
			}
			break
		}
	}
	return nil, fmt.Errorf("--base: git cannot read %s; `git cat-file --filters --path=%[1]s %s` says why", path, object)
}

// The modes that Git gives to what is not a plain file.
const (
	folderMode    = "40000"
	symlinkMode   = "120000"
	submoduleMode = "160000"
)

// treeEntry is a name in a folder of a commit.
type treeEntry struct {
	objects            *objectReader
	path, mode, object string
	written            bool
}

func (e *treeEntry) Name() string               { return filepath.Base(e.path) }
func (e *treeEntry) IsDir() bool                { return e.Type().IsDir() }
func (e *treeEntry) Info() (fs.FileInfo, error) { return Lstat(e.path) }

func (e *treeEntry) Type() fs.FileMode {
	switch e.mode {
	case folderMode, submoduleMode:
		return fs.ModeDir
	case symlinkMode:
		return fs.ModeSymlink
	}
	return 0
}

// folder holds entries by name.
type folder map[string]*treeEntry

// readTree parses Git's form of a folder: for each entry a mode, a space, a name, a zero and a raw hash.
func (r *objectReader) readTree(object, dir string) (folder, error) {
	content, err := r.read(object+"^{tree}", dir)
	entries, hashSize := folder{}, len(object)/2
	for len(content) > 0 {
		head, rest, _ := bytes.Cut(content, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		if len(rest) < hashSize || name == "." || name == ".." || strings.Contains(name, "/") {
			return nil, fmt.Errorf("the tree %s is malformed; run `git fsck`", object)
		}
		hash := hex.EncodeToString(rest[:hashSize])
		entries[name] = &treeEntry{objects: r, path: dir + "/" + name, mode: mode, object: hash}
		content = rest[hashSize:]
	}
	return entries, err
}

func (f folder) sorted() (entries []fs.DirEntry) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		entries = append(entries, f[name])
	}
	return entries
}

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
	"os/exec"
	"path/filepath"
	"strings"
)

func git(ctx context.Context, dir string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	return strings.TrimSuffix(string(output), "\n"), err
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

const submoduleMode = "160000"

// fileTypes has the modes that Git gives to what is not a plain file.
var fileTypes = map[string]fs.FileMode{"40000": fs.ModeDir, submoduleMode: fs.ModeDir, "120000": fs.ModeSymlink}

// treeEntry is a name in a folder of a commit.
type treeEntry struct {
	objects            *objectReader
	path, mode, object string
	written            bool
}

func (e *treeEntry) Name() string               { return filepath.Base(e.path) }
func (e *treeEntry) Type() fs.FileMode          { return fileTypes[e.mode] }
func (e *treeEntry) IsDir() bool                { return e.Type().IsDir() }
func (e *treeEntry) Info() (fs.FileInfo, error) { return Lstat(e.path) }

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

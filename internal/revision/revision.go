// Package revision copies a Git revision into a temporary folder, for `precast diff --base`.
package revision

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/precast-krm/precast/internal/repo"
)

// Copy is a revision's files. Making one changes nothing in the repository.
type Copy struct {
	// Dir is the top of the copy.
	Dir  string
	root repo.Root
}

// CheckOut copies a revision of the repository that dir lies in. The caller removes the copy.
func CheckOut(ctx context.Context, dir, name string) (*Copy, error) {
	root, err := git{dir: dir}.run(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("--base needs git, and %s in a Git repository: %w", dir, err)
	}
	commit, found := git{dir: root}.findCommit(ctx, name)
	if !found {
		return nil, fmt.Errorf("--base: Git knows no commit %q; check the name, or fetch it if the clone is shallow", name)
	}
	top, err := os.MkdirTemp("", "precast-base-")
	if err != nil {
		return nil, err
	}
	c := &Copy{Dir: repo.Real(top), root: repo.Root(repo.Real(root))}
	if err := export(ctx, root, commit, c.Dir); err != nil {
		c.Remove()
		return nil, fmt.Errorf("--base: %s cannot be checked out: %w", name, err)
	}
	return c, nil
}

// Remove deletes the copy.
func (c *Copy) Remove() { _ = os.RemoveAll(c.Dir) } // it lies among the temporary files, which the system clears

// Path returns the copy's counterpart of a path, or the path itself if it lies outside the
// repository. It follows no symlink within the repository, since the change may be to that link.
func (c *Copy) Path(path string) string {
	path = repo.Resolve(repo.Real("."), path)
	counterpart := path
	for dir, rest := path, ""; dir != filepath.Dir(dir); {
		if relative, err := filepath.Rel(string(c.root), repo.Real(dir)); err == nil && filepath.IsLocal(relative) {
			counterpart = filepath.Join(c.Dir, relative, rest)
		}
		dir, rest = filepath.Dir(dir), filepath.Join(filepath.Base(dir), rest)
	}
	return counterpart
}

// export goes through an index of its own. `git archive` would leave out what
// .gitattributes marks export-ignore, and `git worktree` would write to the repository.
func export(ctx context.Context, root, commit, target string) error {
	// The folder .git also marks the top of the copy, where the search for settings ends.
	if err := os.MkdirAll(filepath.Join(target, ".git"), 0o700); err != nil {
		return err
	}
	g := git{dir: root, index: filepath.Join(target, ".git", "index")}
	if _, err := g.run(ctx, "-c", "core.splitIndex=false", "read-tree", commit); err != nil {
		return err
	}
	if _, err := g.run(ctx, "checkout-index", "--all", "--prefix="+target+"/"); err != nil {
		return err
	}
	return exportSubmodules(ctx, g, target)
}

// exportSubmodules leaves out one whose commit is not here. A side that needs it then does not render, and says so.
func exportSubmodules(ctx context.Context, g git, target string) error {
	listing, err := g.run(ctx, "ls-files", "--stage", "-z")
	for entry := range strings.SplitSeq(listing, "\x00") {
		if entry, isSubmodule := strings.CutPrefix(entry, "160000 "); isSubmodule {
			commit, path, _ := strings.Cut(entry, " 0\t")
			_ = export(ctx, filepath.Join(g.dir, path), commit, filepath.Join(target, path))
		}
	}
	return err
}

type git struct{ dir, index string }

// findCommit takes two steps, since in a name such as ":/fix typo" a suffix would be part of the text to search for.
func (g git) findCommit(ctx context.Context, name string) (commit string, found bool) {
	object, err := g.run(ctx, "rev-parse", "--verify", "--end-of-options", name)
	// Git takes "^A" too, which means all but A.
	if err != nil || strings.HasPrefix(object, "^") {
		return "", false
	}
	commit, err = g.run(ctx, "rev-parse", "--verify", object+"^{commit}")
	return commit, err == nil
}

func (g git) run(ctx context.Context, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = g.dir
	if g.index != "" {
		command.Env = append(command.Environ(), "GIT_INDEX_FILE="+g.index)
	}
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

// Argocd is Argo CD's own code, for the end-to-end tests. It is a module of its own, so that the product's go.mod
// holds none of it. As in Argo CD's image, the name of the link that starts it picks the program.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/alicebob/miniredis/v2"
	cmpserver "github.com/argoproj/argo-cd/v3/cmd/argocd-cmp-server/commands"
	reposerver "github.com/argoproj/argo-cd/v3/cmd/argocd-repo-server/commands"
)

func main() {
	if err := run(filepath.Base(os.Args[0])); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(program string) error {
	switch program {
	case "argocd-cmp-server":
		return cmpserver.NewCommand().Execute()
	case "argocd-repo-server":
		return runRepoServer()
	case "argocd-generate":
		return answer(generate)
	case "argocd-health":
		return answer(judgeHealth)
	case "argocd-sync":
		return answer(apply)
	case "argocd-diff":
		return answer(findDrift)
	}
	return fmt.Errorf("no program is named %s; start this through a link that e2e/install makes", program)
}

// runRepoServer gives the repo-server a cache of its own, in this process.
func runRepoServer() error {
	cache, err := miniredis.Run()
	if err != nil {
		return err
	}
	defer cache.Close()
	command := reposerver.NewCommand()
	command.SetArgs(append(os.Args[1:], "--redis", cache.Addr()))
	return command.Execute()
}

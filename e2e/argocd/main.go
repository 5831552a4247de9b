// Argocd is Argo CD's own code, for the end-to-end tests. It is a module of its own, so that the product's go.mod
// holds none of it. As in Argo CD's image, the name of the link that starts it picks the program.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/alicebob/miniredis/v2"
	controller "github.com/argoproj/argo-cd/v3/cmd/argocd-application-controller/commands"
	cmpserver "github.com/argoproj/argo-cd/v3/cmd/argocd-cmp-server/commands"
	reposerver "github.com/argoproj/argo-cd/v3/cmd/argocd-repo-server/commands"
	"github.com/spf13/cobra"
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
		return runWithCache(reposerver.NewCommand())
	case "argocd-application-controller":
		return runWithCache(controller.NewCommand())
	case "argocd-generate":
		return answer(generate)
	case "argocd-health":
		return answer(judgeHealth)
	}
	return fmt.Errorf("no program is named %s; start this through a link that e2e/install makes", program)
}

// runWithCache gives a program a Redis of its own, in this process.
func runWithCache(command *cobra.Command) error {
	cache, err := miniredis.Run()
	if err != nil {
		return err
	}
	defer cache.Close()
	command.SetArgs(append(os.Args[1:], "--redis", cache.Addr()))
	return command.Execute()
}

package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/internal/render"
)

// newDiscoverCommand serves Argo CD, whose sidecar has no shell to ask with.
func newDiscoverCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "discover",
		Short:  "Print the precast.yaml that claims the current folder, if there is one",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings := render.Discover(".")
			if settings == "" {
				return nil
			}
			return writeOutput(command, func(w io.Writer) error {
				_, err := fmt.Fprintln(w, settings)
				return err
			})
		},
	}
}

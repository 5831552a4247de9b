// Command precast-status runs in a cluster and reports on what precast rendered.
package main

import (
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/precast-krm/precast/cmd/precast-status/internal/status"
	"github.com/precast-krm/precast/internal/version"
)

const exitFailure, exitUsage = 1, 2

const help = `precast-status writes the status of the resources that precast rendered, turns
DNS hijacking on once a gateway is ready, and keeps the rewrite rules for CoreDNS.

In a cluster it uses its pod's ServiceAccount. Elsewhere, set KUBECONFIG.`

func main() {
	var options status.Options
	var level slog.Level
	exitCode := exitUsage
	cmd := &cobra.Command{
		Use:           "precast-status",
		Long:          help,
		Version:       version.String(),
		Args:          cobra.NoArgs,
		SilenceErrors: true,
		SilenceUsage:  true,
		PreRunE:       func(*cobra.Command, []string) error { return options.Validate() },
		RunE: func(*cobra.Command, []string) error {
			exitCode = exitFailure
			return run(options, level)
		},
	}
	options.AddFlags(cmd)
	cmd.Flags().TextVar(&level, "log-level", level, "least `LEVEL` to log: debug, info or error")
	if err := cmd.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "precast-status:", err)
		os.Exit(exitCode)
	}
}

func run(options status.Options, level slog.Level) error {
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	log.SetLogger(logger)
	klog.SetLogger(logger)

	cluster, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("find the cluster: %w; set KUBECONFIG", err)
	}
	// Only a process in the cluster that it reports on can ask that cluster's DNS.
	_, err = rest.InClusterConfig()
	if err == nil && os.Getenv(clientcmd.RecommendedConfigPathEnvVar) == "" { //nolint:forbidigo // As client-go does.
		options.Resolver = net.DefaultResolver
	}
	return status.Run(signals.SetupSignalHandler(), cluster, options)
}

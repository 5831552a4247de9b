package main

import (
	"errors"
	"fmt"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/functions/onion/keygen"
	"github.com/precast-krm/precast/internal/cli"
)

func newKeygenCommand() *cobra.Command {
	var options keygen.Options
	command := &cobra.Command{
		Use:   "keygen NAME -o FILE",
		Short: "Make an onion service's identity, or a client's key",
		Long: `Keygen makes the key of the OnionService NAME, and writes it to a new file as the
SealedSecret NAME-tor-secret, annotated with its address. Run it once for a
service: a new key is a new address. It never overwrites a file or a parameter.

Prefer --ssm, since the key then outlives the cluster. A client's private key
goes into a file of its own, which keygen adds to the .gitignore beside it.`,
		Example: `  precast keygen site -n web --ssm /web/site/onion-key -o site-key.yaml
  precast keygen site -n web --certificate cert.pem -o site-key.yaml
  precast keygen site -n web --import /var/lib/tor/site/hs_ed25519_secret_key -o site-key.yaml
  precast keygen shop -n web --ssm /web/shop/onion-key --backends 2 -o shop-keys.yaml
  precast keygen shop -n web --ssm /web/shop/onion-key --backends 4 --from 3 -o shop-keys-3.yaml
  precast keygen --client alice -n web --address "$ADDRESS" -o alice.yaml`,
		Args: func(command *cobra.Command, args []string) error { return checkKeygenUsage(command, args, options) },
		RunE: func(command *cobra.Command, args []string) error { return runKeygen(command, args[0], options) },
	}
	flags := command.Flags()
	flags.StringVarP(&options.Output, "output", "o", "", "write the manifests to the new `FILE`, or print them if it is -")
	flags.StringVar(&options.ConfigFile, "config", "",
		"read settings from `FILE` (default: the precast.yaml nearest to the output)")
	cli.AddVariablesFlag(command, &options.Flags)
	flags.StringVarP(&options.Flags.Namespace, "namespace", "n", "", "namespace `NS` of the OnionService")
	flags.StringVar(&options.Flags.Sealing.CertificateFile, "certificate", "",
		"seal with the Sealed Secrets controller's public certificate in `FILE`")
	flags.StringVar(&options.Import, "import", "",
		"take the key from tor's hs_ed25519_secret_key `FILE`, or from standard input if it is -")
	flags.StringVar(&options.Parameter, "ssm", "",
		"store the key in the new SecureString `PARAMETER`, and write a Secret that refers to it")
	flags.BoolVar(&options.Plain, "plain", false, "write the key in an unsealed Secret")
	flags.IntVar(&options.Backends, "backends", 0, "make the keys of the OnionBalancedService NAME, with `N` backends")
	flags.IntVar(&options.FirstBackend, "from", 0, "with --backends: add only the keys of backend `NUMBER` and up")
	flags.BoolVar(&options.Client, "client", false, "make a key for the client NAME of a private service")
	flags.StringVar(&options.Address, "address", "",
		"with --client: the service's `ADDRESS`, for the private key's file")
	flags.StringVar(&options.PrivateFile, "private-file", "",
		"with --client: write the private key to `FILE` (default: NAME.auth_private)")
	return command
}

func checkKeygenUsage(command *cobra.Command, args []string, options keygen.Options) error {
	balanced, adding := command.Flag("backends").Changed, command.Flag("from").Changed
	switch {
	case len(args) != 1:
		return errors.New("keygen takes one NAME: the OnionService's or, with --client, the client's")
	case options.Output == "":
		return errors.New("name a new file with -o FILE, as the shell's > would overwrite an earlier key; -o - prints")
	case options.Plain && options.Parameter != "":
		return errors.New("--plain writes the key out, and --ssm stores it; choose one")
	case options.Client && (options.Import != "" || options.Parameter != "" || balanced):
		return errors.New("--import, --ssm and --backends are for a service's key; leave them out with --client")
	case adding && options.Import != "":
		return errors.New("--import is for the front's key, which --from leaves out; choose one")
	case !options.Client && (options.Address != "" || options.PrivateFile != ""):
		return errors.New("--address and --private-file are for a client's key; add --client")
	case balanced && (options.Backends < 1 || options.Backends > api.MaxBackends):
		return fmt.Errorf("--backends must be from 1 to %d", api.MaxBackends)
	case adding && (options.FirstBackend < 1 || options.FirstBackend > options.Backends):
		return errors.New("--from is the number of the first new backend; give that of the last with --backends")
	}
	return nil
}

func runKeygen(command *cobra.Command, name string, options keygen.Options) error {
	options.Name, options.Stdin, options.Stdout = name, command.InOrStdin(), command.OutOrStdout()
	if options.Output == "-" {
		options.Output = ""
	}
	signal.Ignore(syscall.SIGPIPE) // or a closed pipe would end the program before it could clean up
	result := keygen.Run(command.Context(), options)
	err := cli.PrintFindings(command, result.Findings)
	for _, note := range result.Notes {
		command.PrintErrln(note)
	}
	return err
}

//go:build e2e

package harness

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/stretchr/testify/require"
)

// Moto is a real moto server, standing in for Parameter Store and STS.
type Moto struct {
	Env    []string // points a program's AWS client at the server
	Client *ssm.Client
	server *Process
}

// MotoRegion is the region that [Moto.Env] names.
const MotoRegion = "eu-west-1"

var theSharedMoto Shared[*Moto]

// SharedMoto returns the server that most tests use at once. Keep to parameter names of your own.
func SharedMoto(tb testing.TB) *Moto {
	tb.Helper()
	return theSharedMoto.Get(tb, StartMoto)
}

// StartMoto starts an empty server for one test.
func StartMoto(tb testing.TB) *Moto {
	tb.Helper()
	address := FreeAddress(tb)
	host, port, _ := strings.Cut(address, ":")
	server := Command{Args: []string{"moto_server", "--host", host, "--port", port}}.Start(tb)
	tb.Cleanup(server.Kill)
	server.WaitUntil(tb, "moto to listen", func() bool { return Listening(address) })
	return &Moto{
		Env:    []string{"AWS_ENDPOINT_URL=http://" + address, "AWS_REGION=" + MotoRegion},
		server: server,
		Client: ssm.New(ssm.Options{
			BaseEndpoint: aws.String("http://" + address),
			Region:       MotoRegion,
			Credentials:  credentials.NewStaticCredentialsProvider("testing", "testing", ""),
		}),
	}
}

// Put adds a version of a SecureString.
func (m *Moto) Put(tb testing.TB, name, value string) {
	tb.Helper()
	_, err := m.Client.PutParameter(tb.Context(), &ssm.PutParameterInput{
		Name: &name, Value: &value, Type: ssmtypes.ParameterTypeSecureString, Overwrite: aws.Bool(true),
	})
	require.NoError(tb, err)
}

// Requests counts the requests that the server has answered.
func (m *Moto) Requests() int { return strings.Count(m.server.Log(), "POST / HTTP") }

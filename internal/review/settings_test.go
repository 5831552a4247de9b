package review_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/hex"
	"encoding/pem"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/review"
	"github.com/precast-krm/precast/internal/testing/rendertest"
	"github.com/precast-krm/precast/internal/testing/sealtest"
)

// newCertificate returns one that has expired, since a diff must show even that.
func newCertificate(t *testing.T) (text, fingerprint string) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	text = sealtest.Certify(key, time.Now().Add(-time.Hour))
	block, _ := pem.Decode([]byte(text))
	sum := sha256.Sum256(block.Bytes)
	return text, strings.Join(regexp.MustCompile("..").FindAllString(strings.ToUpper(hex.EncodeToString(sum[:])), -1), ":")
}

func TestAlertsAboutTheCertificate(t *testing.T) {
	ours, ourPrint := newCertificate(t)
	theirs, theirPrint := newCertificate(t)
	inFile := func(text string) state {
		return state{
			settings: "sealing: {certificateFile: cert.pem}",
			files:    []rendertest.File{{Path: "cert.pem", Text: text}},
		}
	}
	inline := func(text string) state { return state{settings: "sealing: {certificate: " + strconv.Quote(text) + "}"} }
	changes := func(to string) []string {
		return []string{"certificate: the sealing certificate changes from " + ourPrint + " to " + to +
			"; whoever has its key can read every value"}
	}
	checkAlerts(t, map[string]change{
		"the file's text":   {before: inFile(ours), after: inFile(theirs), want: changes(theirPrint)},
		"one put in front":  {before: inFile(ours), after: inFile(theirs + ours), want: changes(theirPrint)},
		"one in a setting":  {before: inFile(ours), after: inline(theirs), want: changes(theirPrint)},
		"one that is taken": {before: inFile(ours), want: changes("none")},
	})
	assert.Empty(t, compare(t, inline(ours), inFile(strings.ReplaceAll(ours, "\n", "\r\n"))).Alerts)
}

func TestAlertsAboutSettings(t *testing.T) {
	checkAlerts(t, map[string]change{
		"the seed": {
			before: state{settings: "sealing: {seed: /seed}"}, after: state{settings: "sealing: {seed: /known}"},
			want: []string{"seed: the sealing seed changes from /seed to /known; whoever knows it can guess at values"},
		},
		"the region": {
			before: state{settings: "ssm: {region: eu-west-1}"}, after: state{settings: "ssm: {region: us-east-1}"},
			want: []string{"setting: the setting ssm.region changes from eu-west-1 to us-east-1"},
		},
		"a file in place of AWS": {
			after: state{settings: "ssm: {parametersFile: mine.yaml}"},
			want:  []string{"setting: the setting ssm.parametersFile changes from none to mine.yaml"},
		},
		"Secrets Manager": {
			after: state{settings: "secretsManager: {allow: [a/]}"},
			want:  []string{"setting: the setting secretsManager.allow changes from none to [\"a/\"]"},
		},
	})
}

func TestTwoEnvironmentsDoNotDifferInWhatAVariableReads(t *testing.T) {
	masker := &review.Masker{TwoEnvironments: true}
	side := func(env string) review.Side {
		plain := rendertest.File{Path: "app/plain.yaml", Text: `{apiVersion: v1, kind: ConfigMap,
  metadata: {name: c, namespace: web}, data: {host: "ref+awsssm://{env}/config/host"}}`}
		settings := "variables: {env: " + env + "}\nssm: {plain: [/dev/config/, /prod/config/]}"
		return state{settings: settings, files: []rendertest.File{plain}}.render(t, masker)
	}
	result, err := review.Compare(side("dev"), side("prod"), masker)
	require.NoError(t, err)
	require.Len(t, result.Alerts, 1)
	assert.Equal(t, "each has its own variable env", result.Alerts[0].Message.String())
}

package file_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/store/file"
	"github.com/precast-krm/precast/internal/testing/paramstest"
)

func readFile(t *testing.T, text string) (*file.File, string) {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("p.yaml", []byte(text), 0o600))
	findings := new(krm.Findings)
	parsed, err := file.Read("p.yaml")
	if err != nil {
		parsed = nil
	}
	findings.AddFileError("p.yaml", err)
	return parsed, fmt.Sprint(findings.Sorted())
}

func TestFileForms(t *testing.T) {
	const item = `{"Name": "/a", "Type": "SecureString", "Value": "é", "Version": 3, "SourceResult": null,
		"LastModifiedDate": 1582657288.8, "ARN": "` + paramstest.ARNPrefix + `/a", "DataType": "text"}`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("- Name: /a\r\n  Value: é\r\n")
	require.NoError(t, err)
	for name, text := range map[string]string{
		"bare":           "- {Name: /a, Value: é}",
		"no slash":       "- {Name: a, Value: é}",
		"get-parameter":  `{"Parameter": ` + item + `}`,
		"get-parameters": `{"Parameters": [` + item + `], "InvalidParameters": []}`,
		"appended":       `{"Parameters": []}` + "\n" + `{"Parameter": ` + item + "}\n" + `{"Parameter": ` + item + `}`,
		"yaml-stream": "- NextToken: x\n  Parameters: []\n- Parameters:\n  - Name: /a\n    Value: é\n" +
			"    LastModifiedDate: '2026-01-01T00:00:00+00:00'",
		"anchors":    "- &base {Name: /b, Value: é}\n- {<<: *base, Name: /a}",
		"PowerShell": wide,
	} {
		parsed, messages := readFile(t, text)
		require.NotNil(t, parsed, "%s: %s", name, messages)
		assert.Equal(t, []string{"é"}, paramstest.Fetch(t, parsed, "a"), name)
	}
}

func TestFileValuesStayAsWritten(t *testing.T) {
	values := []string{"012", "1e3", "1.10", "0x1F", "1_000", "no", "True", "12:30", "2026-01-01", ".inf", "a,b"}
	for _, value := range values {
		parsed, messages := readFile(t, "- Name: /a\n  Value: "+value)
		require.NotNil(t, parsed, messages)
		assert.Equal(t, []string{value}, paramstest.Fetch(t, parsed, "a"))
	}
}

func TestFileFaults(t *testing.T) {
	for text, want := range map[string]string{
		"/a: value":                                        "p.yaml:1: error: a parameter needs Name and Value",
		"- name: /a\n  value: b":                           "needs Name and Value",
		"- just text":                                      "needs Name and Value",
		"- {Name: /a b, Value: b}":                         "a character that Parameter Store refuses",
		"- {Name: /a, Value: b, Type: string}":             "Type is unknown",
		"- {Name: /a, Value: b, Version: new}":             "Version is not a number",
		"- {Name: /a, Value: b, ARN: 'arn:x'}":             "the ARN is not a parameter's",
		"- {Name: /a, Value: b,c}":                         "put it in quotes",
		"- {Name: /a, Value: {b: c}}":                      "put it in quotes",
		"- Name: /a\n  Value: null":                        "put it in quotes",
		"- Name: /a\n  Value: #pass":                       "put it in quotes",
		"- Name: /a\n  Value: !pass word":                  "put it in quotes",
		"- Name: /a\n  Value: &pass":                       "put it in quotes",
		"- Name: /a\n  Value: *pass":                       "put it in quotes",
		"- Name: /a\n  Value: b\n  Name: /c":               "p.yaml:3: error: this key is repeated",
		"- {Name: /a, Type: SecureString, Value: AQICAHh}": "--with-decryption",
	} {
		parsed, messages := readFile(t, text)
		assert.Nil(t, parsed, text)
		assert.Contains(t, messages, want, text)
	}
}

func TestFileSelectsAsAWSWould(t *testing.T) {
	const elsewhere = "arn:aws:ssm:us-east-1:123456789012:parameter"
	parsed, messages := readFile(t, `
- {Name: /app/key, Value: second, Version: 2, Labels: [live]}
- {Name: /app/key, Value: first, Version: 1}
- {Name: /app/key, Value: pinned, Version: 7, Selector: ":next"}
- {Name: /app/a/b, Value: deep}
- {Name: /app2/key, Value: outside}
- {Name: "/short:4", Value: fourth}
- {Name: /two, Value: europe, ARN: "`+paramstest.ARNPrefix+`/two"}
- {Name: /two, Value: america, ARN: "`+elsewhere+`/two"}`)
	require.NotNil(t, parsed, messages)
	for text, want := range map[string]string{
		"app/key":              "second",
		"app/key?version=1":    "first",
		"app/key?label=live":   "second",
		"app/key?label=next":   "pinned",
		"app/key?version=7":    "pinned",
		"short?version=4":      "fourth",
		"/app/*":               "deep,second",
		"two?region=us-east-1": "america",
		elsewhere + "/two":     "america",
		"two": "error: p.yaml gives /two two values, on lines 8 and 9; " +
			"remove one, or tell them apart by Version or region",
		"app/a/b?version=1": "error: p.yaml has /app/a/b, but only for another version, label or region than /app/a/b:1; " +
			"add an item with that Version, Labels or ARN",
		"app/Key": "missing: parameter /app/Key is not in p.yaml; add it, or correct the name",
		"/ap/*":   "error: no parameter in p.yaml lies under /ap; add one, or correct the path",
	} {
		assert.Equal(t, []string{want}, paramstest.Fetch(t, parsed, text), text)
	}
}

func TestFileHoldsSecretsAsTheCLIPrintsThem(t *testing.T) {
	const arn = paramstest.SecretARNPrefix + "app/db"
	oldID, newID := strings.Repeat("1", 31)+"a", strings.Repeat("2", 31)+"b"
	parsed, messages := readFile(t, `
{"ARN": "`+arn+`-a1B2c3", "Name": "app/db", "VersionId": "`+newID+`", "SecretString": "new",
 "VersionStages": ["AWSCURRENT"], "CreatedDate": "2026-01-01T00:00:00+00:00"}
{"SecretValues": [
  {"Name": "app/db", "VersionId": "`+oldID+`", "SecretString": "old", "VersionStages": ["AWSPREVIOUS"]},
  {"ARN": "`+arn+`-a1B2c3", "Name": "app/db", "SecretString": "unlabelled"},
  {"Name": "binary", "SecretBinary": "AP8="},
  {"Name": "/both", "SecretString": "a secret"}], "Errors": []}
{"Parameter": {"Name": "/both", "Value": "a parameter"}}`)
	require.NotNil(t, parsed, messages)
	for text, want := range map[string]string{
		"secret app/db":                   "new",
		"secret " + arn:                   "new",
		"secret " + arn + "-a1B2c3":       "new",
		"secret app/db stage=AWSPREVIOUS": "old",
		"secret app/db id=" + oldID:       "old",
		"secret binary":                   "\x00\xff",
		"secret /both":                    "a secret",
		"both":                            "a parameter",
		"secret both":                     "missing: secret both is not in p.yaml; add it, or correct the name",
		"binary":                          "missing: parameter /binary is not in p.yaml; add it, or correct the name",
	} {
		assert.Equal(t, []string{want}, paramstest.Fetch(t, parsed, text), text)
	}
	for _, answer := range paramstest.Fetch(t, parsed,
		"secret app/db stage=AWSPENDING", "secret app/db stage=AWSCURRENT id="+oldID) {
		assert.Regexp(t, "^error: .* add an item with that VersionId, VersionStages or ARN", answer)
	}
}

func TestFileFaultsInSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"- {SecretString: b}":                              "the name is empty",
		"- {Name: a, SecretString: {user: b}}":             "SecretString as one whole string; put it in quotes",
		"- {Name: a, SecretBinary: not base64}":            "SecretBinary is not base64",
		"- {Name: a, SecretBinary: AA==, SecretString: b}": "keep one",
		"- {Name: a, SecretString: b, VersionId: 1}":       "the version ID is not",
		"- {Name: a, SecretString: b, ARN: 'arn:x'}":       "the ARN is not a secret's",
	} {
		parsed, messages := readFile(t, text)
		assert.Nil(t, parsed, text)
		assert.Contains(t, messages, want, text)
	}
}

func TestTheManualsSample(t *testing.T) {
	parsed, err := file.Read("testdata/parameters.yaml")
	require.NoError(t, err)
	assert.Equal(t, []string{"last-years-password", `{"token": "a-demo-token"}`},
		paramstest.Fetch(t, parsed, "shop/db/password:1", "secret shop/api"))
}

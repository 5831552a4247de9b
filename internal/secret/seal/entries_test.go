package seal_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
	"github.com/precast-krm/precast/internal/yamltree"
)

func read(t *testing.T, text string) *seal.Secret {
	t.Helper()
	documents, err := new(yamltree.Parser).Parse([]byte(text))
	require.NoError(t, err)
	cfg := new(config.Config)
	cfg.SSM.LabelSelector = "team!=other"
	return seal.NewReader(cfg).Read(krm.NewObject(documents[0], ""))
}

// summary lists the entries, with ? for a value that the input does not show.
func summary(s *seal.Secret) string {
	var words []string
	for _, key := range slices.Sorted(maps.Keys(s.Entries)) {
		words = append(words, key+"="+map[bool]string{true: s.Entries[key].Text.Reveal(), false: "?"}[s.Entries[key].Known])
	}
	if s.Open {
		words = append(words, "open")
	}
	if s.Sealed {
		words = append(words, "sealed")
	}
	return strings.Join(words, " ")
}

func TestWhatTheClusterWillHave(t *testing.T) {
	const (
		named     = "metadata: {annotations: {aws-ssm/aws-param-name: /p"
		reference = "stringData: {a: 'ref+awsssm://p'}"
	)
	for body, want := range map[string]string{
		"data: {a: aGk=, b: }":                  "a=hi b=",
		"data: {a: !!binary YUdrPQ==}":          "a=hi",
		"stringData: {a: !!binary aGk=}":        "a=hi",
		"stringData: {a: new}\ndata: {a: aGk=}": "a=new",
		"data: {a: 'ENC[x]', b: '${B}'}":        "a=? b=?",
		reference:                               "a=? sealed",
		reference + "\nsops: {}":                "a=?",
		reference + "\nmetadata: {annotations: {precast.dev/ignore-references: 'true'}}": "a=ref+awsssm://p",

		named + "}}\nstringData: {String: old}":          "String=? sealed",
		named + "}}\nsops: {}":                           "",
		named + "}, labels: {team: other}}":              "",
		named + ", aws-ssm/aws-param-type: StringList}}": "StringList=? open sealed",
		named + ", aws-ssm/aws-param-type: Directory}}":  "open sealed",
	} {
		assert.Equal(t, want, summary(read(t, "apiVersion: v1\nkind: Secret\n"+body)), body)
	}
}

func TestASealedSecret(t *testing.T) {
	s := read(t, `apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
spec: {encryptedData: {a: AgA=}, template: {data: {b: x}, metadata: {annotations: {note: moved}}}}`)
	assert.Equal(t, "a=? b=? sealed", summary(s))
	note, _ := s.Annotation("note")
	assert.Equal(t, "moved", note)
}

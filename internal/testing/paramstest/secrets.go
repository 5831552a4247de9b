package paramstest

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"unicode/utf8"
)

// A secret's ARN is SecretARNPrefix, its name and SecretSuffix.
const (
	SecretARNPrefix = "arn:aws:secretsmanager:" + Region + ":" + Account + ":secret:"
	SecretSuffix    = "-a1B2c3"
)

type storedSecret struct {
	values map[string]string // by version ID
	stages map[string]string // version IDs, by staging label
	// deleted says that the secret is scheduled for deletion.
	deleted bool
	rotates bool
}

type secretOutput struct {
	ARN, Name          string
	VersionID          string              `json:"VersionId,omitempty"`
	SecretString       *string             `json:",omitempty"`
	SecretBinary       []byte              `json:",omitempty"`
	VersionIDsToStages map[string][]string `json:"VersionIdsToStages,omitempty"`
	RotationEnabled    bool                `json:",omitempty"`
	DeletedDate        int                 `json:",omitempty"`
}

// PutSecret adds the current version of a secret, and returns its ID. A value that is not UTF-8 is binary.
func (s *Server) PutSecret(name, value string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.secrets[name] == nil {
		s.secrets[name] = &storedSecret{values: map[string]string{}, stages: map[string]string{}}
	}
	stored, id := s.secrets[name], "version-"+rand.Text()
	if current, exists := stored.stages["AWSCURRENT"]; exists {
		stored.stages["AWSPREVIOUS"] = current
	}
	stored.values[id], stored.stages["AWSCURRENT"] = value, id
	return id
}

// Rotate is [Server.PutSecret] as Secrets Manager's own rotation does it.
func (s *Server) Rotate(name, value string) {
	s.PutSecret(name, value)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.secrets[name].rotates = true
}

// ScheduleDeletion puts a secret into its recovery window.
func (s *Server) ScheduleDeletion(name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.secrets[name].deleted = true
}

func secretName(id string) string {
	if name, isARN := strings.CutPrefix(id, SecretARNPrefix); isARN {
		return strings.TrimSuffix(name, SecretSuffix)
	}
	return id
}

func (s *Server) answerSecret(action string, in input) (*secretOutput, *Error) {
	name := secretName(in.SecretID)
	stored, out := s.secrets[name], &secretOutput{ARN: SecretARNPrefix + name + SecretSuffix, Name: name}
	switch {
	case stored == nil:
		return nil, &Error{"ResourceNotFoundException", "Secrets Manager can't find the specified secret."}
	case action == "DescribeSecret":
		return stored.describe(out), nil
	case stored.deleted:
		return nil, &Error{"InvalidRequestException", "it was marked for deletion"}
	}
	staged := stored.stages[cmp.Or(in.VersionStage, "AWSCURRENT")]
	out.VersionID = cmp.Or(in.VersionID, staged)
	value, exists := stored.values[out.VersionID]
	switch {
	case !exists || in.VersionStage != "" && staged != out.VersionID:
		return nil, &Error{"ResourceNotFoundException", "Secrets Manager can't find the specified secret value for it"}
	case utf8.ValidString(value):
		out.SecretString = &value
	default:
		out.SecretBinary = []byte(value)
	}
	return out, nil
}

func (stored *storedSecret) describe(out *secretOutput) *secretOutput {
	out.VersionIDsToStages, out.RotationEnabled = map[string][]string{}, stored.rotates
	for stage, id := range stored.stages {
		out.VersionIDsToStages[id] = slices.Concat(out.VersionIDsToStages[id], []string{stage})
	}
	if stored.deleted {
		out.DeletedDate = firstDate
	}
	return out
}

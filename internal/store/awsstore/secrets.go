package awsstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/store"
)

// Secrets Manager has one error code for a missing secret and for a missing version, and only
// its message tells them apart. Any other wording counts as a version, for which no default stands in.
var noSecretPattern = regexp.MustCompile(`find the specified secret\.?$`)

var errDeleted = errors.New("the secret is scheduled for deletion")

// readSecret makes one call to Secrets Manager.
func (c *client) readSecret(ctx context.Context, name store.Name) store.Result {
	read, action := c.getSecretValue, "secretsmanager:GetSecretValue"
	if c.versionsOnly {
		read, action = c.describeSecret, "secretsmanager:DescribeSecret"
	}
	found, err := read(ctx, name)
	code := errorCode(err)
	switch {
	case err == nil:
		found.Path, found.Type = name.Path(), store.Secret
		return store.Result{Parameters: []store.Parameter{found}}
	case code == "ResourceNotFoundException" && noSecretPattern.MatchString(errorMessage(err)):
		err = c.notFound(name)
	case code == "ResourceNotFoundException", errors.Is(err, store.ErrNoVersion):
		err = c.noVersion(name)
	case code == "InvalidRequestException" && strings.Contains(errorMessage(err), "VersionStage"):
		err = fmt.Errorf("%s: that version no longer has that stage, as after a rotation; "+
			"name the version that has, or remove version_id", name.Describe())
	case code == "InvalidRequestException", errors.Is(err, errDeleted):
		err = fmt.Errorf("%s cannot be read in its present state; if it is scheduled for deletion, "+
			"restore it with `aws secretsmanager restore-secret`", name.Describe())
	default:
		err = c.explain(ctx, err, operation{name.Describe(), action, "kms:Decrypt"})
	}
	return store.Result{Err: err}
}

// readLockedSecret reads a version that had a stage when it was locked. If the stage has moved on,
// and Secrets Manager rotates the secret, then that version's password has been replaced.
func (c *client) readLockedSecret(ctx context.Context, name store.Name, stage string) store.Result {
	staged, _ := name.Unversioned().AtStage(stage) // the lock has checked it
	current := c.readSecret(ctx, staged)
	moved := errors.Is(current.Err, store.ErrNoVersion) ||
		current.Err == nil && current.Parameters[0].Version != name.Version()
	if !moved {
		return current
	}
	input := &secretsmanager.DescribeSecretInput{SecretId: aws.String(name.Unversioned().String())}
	output, err := c.secrets.DescribeSecret(ctx, input)
	if err != nil {
		subject := name.Unversioned().Describe() + " has changed since it was locked, and may have been rotated"
		return store.Result{Err: c.explain(ctx, err, operation{subject: subject, action: "secretsmanager:DescribeSecret"})}
	}
	if aws.ToBool(output.RotationEnabled) {
		return store.Result{Err: store.ErrRotated}
	}
	return c.readSecret(ctx, name)
}

func (c *client) getSecretValue(ctx context.Context, name store.Name) (store.Parameter, error) {
	stage := name.Label()
	if name.Selector() == "" {
		stage = store.CurrentStage // a policy with a condition on the stage denies a request that names none
	}
	output, err := c.secrets.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{
		SecretId:     aws.String(name.Unversioned().String()),
		VersionId:    nilIfEmpty(name.Version()),
		VersionStage: nilIfEmpty(stage),
	})
	if err != nil {
		return store.Parameter{}, err
	}
	if output.SecretString == nil && output.SecretBinary == nil {
		return store.Parameter{}, errBadReply
	}
	value := cmp.Or(aws.ToString(output.SecretString), string(output.SecretBinary))
	return store.Parameter{Value: secret.New(value), Version: aws.ToString(output.VersionId)}, nil
}

// describeSecret finds the version that has the name's staging label, without reading its value.
func (c *client) describeSecret(ctx context.Context, name store.Name) (store.Parameter, error) {
	input := &secretsmanager.DescribeSecretInput{SecretId: aws.String(name.Unversioned().String())}
	output, err := c.secrets.DescribeSecret(ctx, input)
	if err != nil {
		return store.Parameter{}, err
	}
	if output.DeletedDate != nil {
		return store.Parameter{}, errDeleted
	}
	for id, stages := range output.VersionIdsToStages {
		if slices.Contains(stages, cmp.Or(name.Label(), store.CurrentStage)) {
			return store.Parameter{Version: id}, nil
		}
	}
	return store.Parameter{}, store.ErrNoVersion
}

func nilIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

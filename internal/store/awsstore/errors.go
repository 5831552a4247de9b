package awsstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/precast-krm/precast/internal/store"
)

// The SDK's errors are never passed on. They hold request IDs and addresses,
// and can quote a reply.

var (
	errBadReply = errors.New("the reply lacks a name or a value")

	codePattern        = regexp.MustCompile(`^[A-Z][A-Za-z]{2,63}$`)
	credentialsPattern = regexp.MustCompile(`^(ExpiredToken|UnrecognizedClient|InvalidClientTokenId)|Signature`)
	kmsPattern         = regexp.MustCompile(`\bkms:[A-Z]|Service: AWSKMS|customer master key|Access to KMS`)
)

// errorCode returns the code of an error that AWS sent, or "".
func errorCode(err error) string {
	if failure, ok := errors.AsType[smithy.APIError](err); ok && codePattern.MatchString(failure.ErrorCode()) {
		return failure.ErrorCode()
	}
	return ""
}

// isDenial reports whether IAM refused the action itself, and not the use of a key.
func isDenial(err error) bool {
	return strings.HasPrefix(errorCode(err), "AccessDenied") && !isAboutKey(err)
}

// errorMessage returns the text of an error that AWS sent, to match and never to print.
func errorMessage(err error) string {
	if failure, ok := errors.AsType[smithy.APIError](err); ok {
		return failure.ErrorMessage()
	}
	return ""
}

// isAboutKey reports whether the store is passing on a refusal by KMS.
func isAboutKey(err error) bool {
	code := errorCode(err)
	return code == "InvalidKeyId" || code == "DecryptionFailure" || kmsPattern.MatchString(errorMessage(err))
}

// isAboutName reports whether asking for another name could succeed.
func isAboutName(err error) bool {
	code := errorCode(err)
	return isDenial(err) || isAboutKey(err) || strings.Contains(code, "Parameter") || code == "ValidationException"
}

func (c *client) notFound(name store.Name) error {
	return store.Errorf(store.ErrMissing, "%s does not exist in %s; check the name, the region and the account",
		name.Unversioned().Describe(), c.Region)
}

func (c *client) noVersion(name store.Name) error {
	return store.Errorf(store.ErrNoVersion, "%s does not exist in %s with the version or label %s; "+
		"check that, the name, the region and the account",
		name.Unversioned().Describe(), c.Region, cmp.Or(name.Selector(), store.CurrentStage))
}

// operation is what was tried, and the permissions that it needs.
type operation struct{ subject, action, keyAction string }

func (c *client) explain(ctx context.Context, err error, op operation) error {
	who := cmp.Or(c.Role, "the AWS identity")
	switch {
	case isAboutKey(err):
		return fmt.Errorf("%s: its KMS key cannot be used; check that the key is enabled, and allow %s on it to %s",
			op.subject, op.keyAction, who)
	case isDenial(err):
		return fmt.Errorf("%s: access is denied in %s; allow %s on it to %s", op.subject, c.Region, op.action, who)
	case isAboutName(err):
		return fmt.Errorf("%s: %s refused it with %s; check the name", op.subject, c.title, errorCode(err))
	}
	return explainOutage(ctx, err, c.title+" in "+c.Region)
}

func explainConfiguration(err error) error {
	if missing, ok := errors.AsType[awsconfig.SharedConfigProfileNotExistError](err); ok {
		return store.SourceErrorf(
			"the AWS profile %q does not exist; add it with `aws configure --profile`, or name another", missing.Profile)
	}
	if errors.Is(err, awsconfig.AssumeRoleTokenProviderNotSetError{}) {
		return store.SourceErrorf("the AWS profile needs an MFA code, which precast cannot ask for; " +
			"put what `aws configure export-credentials --format env` prints in place of AWS_PROFILE")
	}
	return store.SourceErrorf(
		"the AWS configuration cannot be loaded; check the AWS_ variables and files with `aws configure list`")
}

// explainCredentials drops the cause but for its code: it can quote what a credential process printed.
func explainCredentials(ctx context.Context, err error) error {
	code := errorCode(err)
	switch {
	case ctx.Err() != nil:
		return interruption(ctx)
	case code != "":
		return store.SourceErrorf("AWS refused to give credentials, with %s; check that the role's trust policy "+
			"names this identity, as for a service account's web identity, or run `aws sso login`", code)
	}
	return store.SourceErrorf("there are no AWS credentials, or they have expired; " +
		"set AWS_PROFILE (and run `aws sso login`), or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
}

func explainOutage(ctx context.Context, err error, service string) error {
	_, unsent := errors.AsType[*smithyhttp.RequestSendError](err)
	code := errorCode(err)
	switch {
	case ctx.Err() != nil:
		return interruption(ctx)
	case credentialsPattern.MatchString(code):
		return store.SourceErrorf("%s refused the credentials with %s; renew them, and check the clock", service, code)
	case code != "":
		return store.SourceErrorf("%s failed with %s; try again later", service, code)
	case unsent:
		return store.SourceErrorf(
			"%s cannot be reached or does not answer; check the network, the region and AWS_ENDPOINT_URL", service)
	}
	return store.SourceErrorf("%s sent a reply that cannot be read; check AWS_ENDPOINT_URL and any proxy", service)
}

// interruption returns why ctx has ended, or nil.
func interruption(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return store.SourceErrorf("interrupted while waiting for AWS")
	}
	return context.Cause(ctx)
}

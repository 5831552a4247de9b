package store

import (
	"errors"
	"fmt"
)

var (
	// ErrMissing is the cause if the parameter or secret itself does not exist. It is the only
	// failure that a default may stand in for.
	ErrMissing = errors.New("no such parameter")
	// ErrNoVersion is the cause if it exists, but not with the version or label that was asked for.
	ErrNoVersion = errors.New("no such version")
	// ErrRotated says that Secrets Manager has itself replaced the password in a locked version.
	ErrRotated = errors.New("the secret was rotated")
)

// Errorf returns an error with a message of its own, in which [errors.Is] finds the cause.
func Errorf(cause error, format string, args ...any) error {
	return causedError{fmt.Sprintf(format, args...), cause}
}

type causedError struct {
	message string
	cause   error
}

func (e causedError) Error() string { return e.message }
func (e causedError) Unwrap() error { return e.cause }

// SourceError is a failure that is not about one parameter, such as missing
// credentials. It is the result of many requests, and worth reporting once.
type SourceError struct{ message string }

// SourceErrorf returns a [SourceError].
func SourceErrorf(format string, args ...any) error { return SourceError{fmt.Sprintf(format, args...)} }

func (e SourceError) Error() string { return e.message }

package inventory

import (
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/store"
)

// The values of [Parameter.Store].
const (
	SSM            = "ssm"
	SecretsManager = "secretsmanager"
)

// Absent is the version of an optional parameter that the lock file records as missing.
const Absent = "absent"

// Parameter is one read from a store.
type Parameter struct {
	Store string `json:"store"`
	// Name is a name or an ARN, with its variables filled in and without a version.
	Name string `json:"name"`
	// Directory says that Name is a path, and that all below it is read.
	Directory bool `json:"directory,omitempty"`
	// Version is the version or label that the reference asks for, or else the
	// locked version. It is empty if the newest is read.
	Version string `json:"version,omitempty"`
	// Locked says that Version is from the lock file.
	Locked bool `json:"locked,omitempty"`
	// Members has the locked version of each parameter in a directory, by name.
	// It is nil unless the directory is locked.
	Members map[string]string `json:"members,omitempty"`
	// Region, Role and Profile are empty unless the parent chooses them.
	Region  string `json:"region,omitempty"`
	Role    string `json:"role,omitempty"`
	Profile string `json:"profile,omitempty"`
	// Plain says that the value is written out in the clear.
	Plain bool `json:"plain,omitempty"`

	// Request is the read itself, with the region of the settings if it names none.
	Request store.Request `json:"-"`
	// Field is where it is asked for.
	Field *field.Path `json:"-"`
	// NeedsLock says that a render takes its version from the lock, whether or not that has it yet.
	NeedsLock bool `json:"-"`
	// Stored has the time of each locked version, by NAME:VERSION, if the lock has it. Only this
	// changes when a parameter is deleted and made again, and so repeats a version.
	Stored map[string]time.Time `json:"-"`
}

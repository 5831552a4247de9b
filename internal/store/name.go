package store

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// Name is a checked name of a parameter, of a path of them, or of a secret in Secrets Manager.
type Name struct {
	secret bool
	// owner is all that an ARN has before the path, or empty.
	owner string
	// A parameter's path lacks its leading slash only if a top-level name was written so.
	path string
	// A parameter has at most one of these. A secret may have both.
	version, label string
}

// CurrentStage is the staging label of the version that Secrets Manager gives by default.
const CurrentStage = "AWSCURRENT"

// FromPath returns the plain name of a parameter whose [Name.Path] is known.
func FromPath(path string) Name { return Name{path: path} }

// String returns a parameter's name as Parameter Store takes it, and a secret's as a reference spells it.
func (n Name) String() string {
	base := n.owner + n.path
	switch {
	case n.Selector() == "":
		return base
	case !n.secret:
		return base + ":" + n.Selector()
	case n.label == "":
		return base + "?version_id=" + n.version
	case n.version == "":
		return base + "?version_stage=" + n.label
	}
	return base + "?version_id=" + n.version + "&version_stage=" + n.label
}

// Describe returns the name for a message, after the word "parameter" or "secret".
func (n Name) Describe() string {
	if n.secret {
		return "secret " + n.String()
	}
	return "parameter " + n.String()
}

// IsSecret reports whether the name is of Secrets Manager.
func (n Name) IsSecret() bool { return n.secret }

// Service returns the AWS service that holds the name.
func (n Name) Service() Service {
	if n.secret {
		return SecretsManager
	}
	return ParameterStore
}

// Path returns the name without ARN, version or label, and a parameter's with a
// leading slash. It is the same for all spellings of one parameter.
func (n Name) Path() string {
	if n.secret {
		return n.path
	}
	return "/" + strings.TrimPrefix(n.path, "/")
}

// Canonical returns the name with its [Name.Path], so that "key" and "/key" compare equal.
func (n Name) Canonical() Name {
	n.path = n.Path()
	return n
}

// Plain returns the name with nothing but its [Name.Path].
func (n Name) Plain() Name { return Name{secret: n.secret, path: n.Path()} }

// Owner returns what an ARN has before the path, or "" for a plain name.
func (n Name) Owner() string { return n.owner }

// Holds reports whether a parameter's path lies below n, by whole levels.
func (n Name) Holds(path string) bool { return strings.HasPrefix(path, n.AsParent()) }

// AsParent returns the path with a final slash.
func (n Name) AsParent() string { return strings.TrimSuffix(n.Path(), "/") + "/" }

// Version returns a parameter's version number or a secret's version ID, or "". Unlike a label, it never moves.
func (n Name) Version() string { return n.version }

// Label returns a parameter's label or a secret's staging label, or "".
func (n Name) Label() string { return n.label }

// Selector returns the version or else the label, or "".
func (n Name) Selector() string { return cmp.Or(n.version, n.label) }

// Unversioned returns the name without version or label.
func (n Name) Unversioned() Name { return n.At("") }

// At returns the name with nothing but a parameter's version or label, or a secret's version ID.
// The caller has checked it.
func (n Name) At(selector string) Name {
	if n.secret || IsVersion(selector) {
		n.version, n.label = selector, ""
	} else {
		n.version, n.label = "", selector
	}
	return n
}

// Forwarded returns the secret that Parameter Store reads for a name under /aws/reference/secretsmanager/.
func (n Name) Forwarded() (Name, bool) {
	path, forwarded := strings.CutPrefix(n.Path(), "/aws/reference/secretsmanager/")
	return Name{secret: true, path: path}, forwarded && !n.secret
}

// Region returns an ARN's region, or "" for a plain name.
func (n Name) Region() string {
	if n.owner == "" {
		return ""
	}
	return strings.Split(n.owner, ":")[3]
}

// AWS's own limits.
const (
	maxNameLength = 2048
	maxLevels     = 15
	maxLabel      = 100
	maxSecretName = 512 + len("-AbCdEf") // An ARN adds six random characters.
)

const regionExpression = `[a-z]{2,8}(?:-[a-z]{1,16}){1,3}-[0-9]{1,2}`

var (
	ownerPattern       = regexp.MustCompile(`^arn:aws[a-z-]*:ssm:` + regionExpression + `:[0-9]{12}:parameter/`)
	secretOwnerPattern = regexp.MustCompile(`^arn:aws[a-z-]*:secretsmanager:` + regionExpression + `:[0-9]{12}:secret:`)
	pathPattern        = regexp.MustCompile(`^[\w./-]+$`)
	versionPattern     = regexp.MustCompile(`^[1-9][0-9]{0,17}$`)
	labelPattern       = regexp.MustCompile(`^[a-zA-Z_.-][\w.-]*$`)

	// Only the secrets that other AWS services manage have an exclamation mark, as in rds!db-1234.
	checkSecretPath = checker(`[\w/+=.@!-]+`, maxSecretName,
		"the name is not one that Secrets Manager allows; use at most 512 letters, digits and / _ + = . @ -")
	checkStage = checker(`[\w/+=.@-]+`, 256,
		"the staging label is empty or has an unusual character; write one such as AWSPREVIOUS")
	checkVersionID = checker(`[\w-]{32,}`, 64,
		"the version ID is not 32 to 64 letters, digits and hyphens; take it from `aws secretsmanager describe-secret`")
)

// ParseName checks a name or an ARN, which may end in :version or :label. Like
// every parser here, it quotes nothing in its errors.
func ParseName(text string) (Name, error) {
	var name Name
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "arn:") {
		name.owner = strings.TrimSuffix(ownerPattern.FindString(text), "/")
		if name.owner == "" {
			return Name{}, errors.New("the ARN is not a parameter's; write arn:aws:ssm:REGION:ACCOUNT:parameter/NAME")
		}
	}
	path, selector, hasSelector := strings.Cut(text[len(name.owner):], ":")
	if err := checkPath(path); err != nil {
		return Name{}, err
	}
	if hasSelector && !IsVersion(selector) && !IsLabel(selector) {
		return Name{}, errors.New("what follows the colon in the name is no version or label; " +
			"use a number from 1, or a label")
	}
	name.path = path
	return name.At(selector), nil
}

func checkPath(path string) error {
	segments := strings.Split(strings.TrimPrefix(path, "/"), "/")
	switch {
	case path == "" || path == "/":
		return errors.New("the name is empty; write one such as /app/db/password")
	case len(path) > maxNameLength || len(segments) > maxLevels:
		return errors.New("the name is too long for Parameter Store; use at most 15 levels and 2048 characters")
	case slices.ContainsFunc(segments, func(s string) bool { return s == "" || s == "." || s == ".." }):
		return errors.New("the name has a level that is empty, . or ..; write it out in full")
	case !pathPattern.MatchString(path):
		return errors.New("the name has a character that Parameter Store refuses; use letters, digits and _ . - /")
	case len(segments) > 1 && path[0] != '/':
		return errors.New("a name with several levels starts with a slash; add it")
	}
	return nil
}

// ParsePath checks a path that parameters lie under. A final slash is optional.
func ParsePath(text string) (Name, error) {
	text = strings.TrimSpace(text)
	switch {
	case text == "/":
		return Name{path: "/"}, nil
	case !strings.HasPrefix(text, "/") || strings.Contains(text, ":"):
		return Name{}, errors.New("a path starts with a slash, is no ARN and has no version or label; " +
			"write one such as /app/db")
	}
	return ParseName(strings.TrimSuffix(text, "/"))
}

// ParseSecretName checks the name or ARN of a secret in Secrets Manager. A leading slash is part
// of the name there, so none is added or dropped.
func ParseSecretName(text string) (Name, error) {
	text = strings.TrimSpace(text)
	name := Name{secret: true, owner: secretOwnerPattern.FindString(text)}
	name.path = text[len(name.owner):]
	switch {
	case strings.HasPrefix(text, "arn:") && name.owner == "":
		return Name{}, errors.New("the ARN is not a secret's; write arn:aws:secretsmanager:REGION:ACCOUNT:secret:NAME")
	case name.path == "":
		return Name{}, errors.New("the name is empty; write one such as app/db")
	case strings.Contains("/"+name.path+"/", "/../"):
		return Name{}, errors.New("the name has a level that is ..; write it out in full")
	}
	return name, checkSecretPath(name.path)
}

// AllowsVersion reports whether text has the form of a version of the name.
func (n Name) AllowsVersion(text string) bool {
	return n.secret && checkVersionID(text) == nil || !n.secret && IsVersion(text)
}

// IsVersion reports whether text is the number of a parameter's version.
func IsVersion(text string) bool { return versionPattern.MatchString(text) }

// IsLabel reports whether Parameter Store allows text as a label.
func IsLabel(text string) bool { return len(text) <= maxLabel && labelPattern.MatchString(text) }

// AtStage returns a secret's name with a staging label.
func (n Name) AtStage(stage string) (Name, error) {
	n.label = stage
	return n, checkStage(stage)
}

// AtVersionID returns a secret's name with a version's ID.
func (n Name) AtVersionID(id string) (Name, error) {
	n.version = id
	return n, checkVersionID(id)
}

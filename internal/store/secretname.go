package store

import (
	"errors"
	"regexp"
	"strings"
)

// CurrentStage is the staging label of the version that Secrets Manager gives by default.
const CurrentStage = "AWSCURRENT"

var (
	secretOwnerPattern = regexp.MustCompile(`^arn:aws[a-z-]*:secretsmanager:` + regionExpression + `:[0-9]{12}:secret:`)
	// Only the secrets that other AWS services manage have an exclamation mark, as in rds!db-1234.
	secretPathPattern = regexp.MustCompile(`^[\w/+=.@!-]+$`)
	stagePattern      = regexp.MustCompile(`^[\w/+=.@-]+$`)
	versionIDPattern  = regexp.MustCompile(`^[\w-]{32,64}$`)
)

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
	case len(name.path) > maxSecretName || !secretPathPattern.MatchString(name.path):
		return Name{}, errors.New("the name is not one that Secrets Manager allows; " +
			"use at most 512 letters, digits and / _ + = . @ -")
	case strings.Contains("/"+name.path+"/", "/../"):
		return Name{}, errors.New("the name has a level that is ..; write it out in full")
	}
	return name, nil
}

// IsSecret reports whether the name is of Secrets Manager.
func (n Name) IsSecret() bool { return n.secret }

// AtStage returns a secret's name with a staging label.
func (n Name) AtStage(stage string) (Name, error) {
	if len(stage) > maxStage || !stagePattern.MatchString(stage) {
		return Name{}, errors.New("the staging label is empty or has an unusual character; write one such as AWSPREVIOUS")
	}
	n.label = stage
	return n, nil
}

// AtVersionID returns a secret's name with a version's ID.
func (n Name) AtVersionID(id string) (Name, error) {
	if !versionIDPattern.MatchString(id) {
		return Name{}, errors.New("the version ID is not 32 to 64 letters, digits and hyphens; " +
			"take it from `aws secretsmanager describe-secret`")
	}
	n.version = id
	return n, nil
}

// Forwarded returns the secret that Parameter Store reads for a name under /aws/reference/secretsmanager/.
func (n Name) Forwarded() (Name, bool) {
	path, forwarded := strings.CutPrefix(n.Path(), "/aws/reference/secretsmanager/")
	return Name{secret: true, path: path}, forwarded && !n.secret
}

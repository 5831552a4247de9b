// Package splice puts values into the text around their references, so that whatever reads the text gets them intact.
//
// Its errors name a parameter and the cure, never the value.
package splice

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
)

// Text is one entry, cut into literals and references.
type Text struct {
	key   string
	Parts []Part
}

// Part is a literal or a reference.
type Part struct {
	ref.Part

	auth auth
	// indent starts the line that the part ends on.
	indent string
}

// ErrTooLarge says that the values do not fit in one object.
var ErrTooLarge = errors.New("the values come to more than 1 MiB, which is all that a Secret or ConfigMap can hold; " +
	"split it")

// Literal returns a text that is taken as it is.
func Literal(text secret.Value) Text { return Text{Parts: []Part{{Part: ref.Part{Literal: text}}}} }

// Parse cuts up an entry. Its key tells what kind of file it is.
func Parse(key, text string, variables ref.Variables) (Text, error) {
	t, indent := Text{key: key}, ""
	for _, run := range splitPullSecret(key, text) {
		parts, err := ref.Parse(run.text, variables)
		if err != nil {
			return Text{}, err
		}
		for _, part := range parts {
			if literal := part.Literal.Reveal(); len(t.Parts) == 0 || strings.Contains(literal, "\n") {
				indent = indentOf(lastLine(literal))
			}
			t.Parts = append(t.Parts, Part{Part: part, auth: run.auth, indent: indent})
		}
	}
	return t, nil
}

// References returns the text's references, in order.
func (t Text) References() (references []*ref.Reference) {
	for _, part := range t.Parts {
		if part.Reference != nil {
			references = append(references, part.Reference)
		}
	}
	return references
}

// IsOnlyReferences reports whether the text is one reference or more, with only white space around them.
func (t Text) IsOnlyReferences() bool {
	hasText := func(p Part) bool { return strings.TrimSpace(p.Literal.Reveal()) != "" }
	return t.References() != nil && !slices.ContainsFunc(t.Parts, hasText)
}

func lastLine(text string) string { return text[strings.LastIndexByte(text, '\n')+1:] }

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// auth says whether a part stands in a pull secret's field of that name, which is the base64 of "user:password".
type auth int

const (
	noAuth auth = iota
	// copiedAuth repeats the fields beside it, and loneAuth is any other.
	copiedAuth
	loneAuth
)

// run is a stretch of an entry's text.
type run struct {
	text string
	auth auth
}

// login is one registry's part of a pull secret.
type login struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

var (
	authPattern     = regexp.MustCompile(`"auth"\s*:\s*"([A-Za-z0-9+/=]+)"`)
	passwordPattern = regexp.MustCompile(`:(?:secret)?ref\+`)
)

// splitPullSecret decodes each auth that holds a reference. It also knows the config.json that image builders mount.
func splitPullSecret(key, text string) []run {
	if key != corev1.DockerConfigKey && !strings.Contains(text, `"auths"`) || !json.Valid([]byte(text)) {
		return []run{{text, noAuth}}
	}
	var runs []run
	users, done := readUsers(text), 0
	for _, at := range authPattern.FindAllStringSubmatchIndex(text, -1) {
		decoded, err := base64.StdEncoding.DecodeString(text[at[2]:at[3]])
		if err == nil && ref.HasReference(string(decoded)) {
			runs = append(append(runs, run{text[done:at[2]], noAuth}), splitAuth(string(decoded), users)...)
			done = at[3]
		}
	}
	return append(runs, run{text[done:], noAuth})
}

// readUsers returns each login's user name by its "user:password". What has another shape is left out.
func readUsers(text string) map[string]string {
	var current struct {
		Auths map[string]login `json:"auths"`
	}
	_ = json.Unmarshal([]byte(text), &current)
	if current.Auths == nil {
		_ = json.Unmarshal([]byte(text), &current.Auths) // .dockercfg has no such field
	}
	users := map[string]string{}
	for _, l := range current.Auths {
		users[l.Username+":"+l.Password] = l.Username
	}
	return users
}

// splitAuth cuts off the user name, since a reference would take the colon after it for the start of a version.
func splitAuth(text string, users map[string]string) []run {
	if user, isCopied := users[text]; isCopied {
		return []run{{user, copiedAuth}, {text[len(user):], copiedAuth}}
	}
	if at := passwordPattern.FindStringIndex(text); at != nil {
		return []run{{text[:at[0]], loneAuth}, {text[at[0]:], loneAuth}}
	}
	return []run{{text, loneAuth}}
}

// join puts the pieces together. Those of an auth go in as one run of base64.
func (f *filling) join() string {
	var joined, login strings.Builder
	for i, part := range f.Parts {
		if part.auth != noAuth {
			login.WriteString(f.pieces[i])
			continue
		}
		joined.WriteString(base64.StdEncoding.EncodeToString([]byte(login.String())))
		joined.WriteString(f.pieces[i])
		login.Reset()
	}
	return joined.String()
}

package splice

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-krm/precast/internal/secret/ref"
)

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
	Auth     string `json:"auth"`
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
	logins, done := readLogins(text), 0
	for _, at := range authPattern.FindAllStringSubmatchIndex(text, -1) {
		encoded := text[at[2]:at[3]]
		if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil && ref.HasReference(string(decoded)) {
			runs = append(append(runs, run{text[done:at[2]], noAuth}), splitAuth(string(decoded), logins[encoded])...)
			done = at[3]
		}
	}
	return append(runs, run{text[done:], noAuth})
}

// readLogins returns the logins by their auth. What has another shape is left out.
func readLogins(text string) map[string]login {
	var current struct {
		Auths map[string]login `json:"auths"`
	}
	if _ = json.Unmarshal([]byte(text), &current); current.Auths == nil {
		_ = json.Unmarshal([]byte(text), &current.Auths) // .dockercfg has no such field
	}
	logins := map[string]login{}
	for _, registry := range slices.Sorted(maps.Keys(current.Auths)) {
		if l := current.Auths[registry]; l.Password != "" {
			logins[l.Auth] = l
		}
	}
	return logins
}

// splitAuth cuts off the user name, since a reference would take the colon after it for the start of a version.
func splitAuth(text string, beside login) []run {
	if text == beside.Username+":"+beside.Password {
		return []run{{beside.Username, copiedAuth}, {":" + beside.Password, copiedAuth}}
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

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

// place says what a part stands in. A pull secret has a user name and a password twice: as JSON
// strings, and in its field auth as the base64 of "user:password".
type place int

const (
	inText place = iota
	inJSONString
	// inCopiedAuth is an auth that repeats the fields beside it, and inLoneAuth any other.
	inCopiedAuth
	inLoneAuth
)

func (p place) isAuth() bool { return p == inCopiedAuth || p == inLoneAuth }

// fit takes a value that is right between JSON's quotes to have been stored escaped.
func (p place) fit(value string) (string, error) {
	if p != inJSONString && p != inCopiedAuth {
		return value, nil
	}
	var unescaped string
	switch isEscaped := json.Unmarshal([]byte(`"`+value+`"`), &unescaped) == nil; {
	case isEscaped && p == inCopiedAuth:
		return unescaped, nil
	case !isEscaped && p == inJSONString:
		return escape(value)
	}
	return value, nil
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

// isPullSecret also knows the config.json that image builders mount. In valid JSON, every reference is in a string.
func isPullSecret(key, text string) bool {
	return (key == corev1.DockerConfigKey || strings.Contains(text, `"auths"`)) && json.Valid([]byte(text))
}

// splitPullSecret decodes each auth that holds a reference.
func splitPullSecret(text string) []run {
	var runs []run
	logins, done := readLogins(text), 0
	for _, at := range authPattern.FindAllStringSubmatchIndex(text, -1) {
		auth := text[at[2]:at[3]]
		if decoded, err := base64.StdEncoding.DecodeString(auth); err == nil && ref.HasReference(string(decoded)) {
			runs = append(append(runs, run{text[done:at[2]], inJSONString}), splitAuth(string(decoded), logins[auth])...)
			done = at[3]
		}
	}
	return append(runs, run{text[done:], inJSONString})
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
func splitAuth(auth string, beside login) []run {
	if auth == beside.Username+":"+beside.Password {
		return []run{{beside.Username, inCopiedAuth}, {":" + beside.Password, inCopiedAuth}}
	}
	if at := passwordPattern.FindStringIndex(auth); at != nil {
		return []run{{auth[:at[0]], inLoneAuth}, {auth[at[0]:], inLoneAuth}}
	}
	return []run{{auth, inLoneAuth}}
}

// Package paramstest is a Parameter Store, a Secrets Manager and an STS on loopback.
// Unlike moto, it echoes selectors, takes ARNs, and can throttle, deny and hang.
package paramstest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Where the server's parameters are.
const (
	Region  = "eu-west-1"
	Account = "123456789012"
)

// Server is the fake. Set its fields before the first request.
type Server struct {
	// Refuse may return an error for a call.
	Refuse func(Call) *Error
	// Intercept may answer a request itself, and then returns true.
	Intercept func(http.ResponseWriter, *http.Request) bool
	// Quota, unless 0, is the most requests that any one second may hold.
	Quota int
	// EmptyPages puts an empty page before each page of a path.
	EmptyPages bool

	url     string
	mutex   sync.Mutex
	history map[string][]version
	secrets map[string]*storedSecret
	// clock counts the versions that were stored, and gives each its time.
	clock    int
	calls    []Call
	admitted []time.Time
	roles    map[string]string // by access key
}

// Call is one request.
type Call struct {
	Action, Region string
	// Role is the role that signed the request, or that AssumeRole asks for.
	Role  string
	Names []string
	// ExternalID is that of AssumeRole, and Stage the staging label that a secret was asked for by.
	ExternalID, Stage string
	// Undecrypted says that Parameter Store was asked to leave values encrypted.
	Undecrypted bool
	// Throttled says that the quota was used up.
	Throttled bool
}

// Error is an error as AWS sends it.
type Error struct{ Code, Message string }

// Denied is what IAM answers.
var Denied = &Error{
	"AccessDeniedException", "User: arn:aws:sts::" + Account + ":assumed-role/ci/1766642400 is not authorized",
}

// Start starts a server, and points the test's AWS environment at it alone.
func Start(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{history: map[string][]version{}, secrets: map[string]*storedSecret{}, roles: map[string]string{}}
	server := httptest.NewServer(s)
	tb.Cleanup(server.Close)
	s.url = server.URL
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			tb.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": s.url, "AWS_REGION": Region, "AWS_EC2_METADATA_DISABLED": "true",
		// The client that signs in as a web identity, or as a profile's role, reads only this one.
		"AWS_ENDPOINT_URL_STS": s.url,
		"AWS_ACCESS_KEY_ID":    "testing", "AWS_SECRET_ACCESS_KEY": "testing",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		tb.Setenv(name, value)
	}
	return s
}

// Calls returns the requests for some actions, or for all if none is named.
func (s *Server) Calls(actions ...string) []Call {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool {
		return len(actions) > 0 && !slices.Contains(actions, c.Action)
	})
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.Intercept != nil && s.Intercept(w, r) {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	w.Header().Set("X-Amzn-Requestid", rand.Text())
	_, action, isJSON := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	if !isJSON {
		s.assumeRole(w, r)
		return
	}
	reply, failure := s.serve(action, r)
	if failure != nil {
		w.WriteHeader(http.StatusBadRequest)
		reply = map[string]string{"__type": failure.Code, "message": failure.Message}
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func (s *Server) serve(action string, r *http.Request) (any, *Error) {
	var in input
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
		return nil, &Error{"SerializationException", err.Error()}
	}
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	scope := strings.Split(credential, "/") // key, date, region and more
	call := Call{Action: action, Region: scope[2], Role: s.roles[scope[0]], Names: in.names(), Throttled: !s.admit()}
	call.Stage = in.VersionStage
	call.Undecrypted = strings.HasPrefix(action, "GetParameter") && !in.WithDecryption
	if failure := s.record(call); failure != nil {
		return nil, failure
	}
	if in.SecretID != "" {
		return s.answerSecret(action, in)
	}
	return s.answer(action, in)
}

func (s *Server) record(call Call) *Error {
	s.calls = append(s.calls, call)
	switch {
	case call.Throttled:
		return &Error{"ThrottlingException", "Rate exceeded"}
	case s.Refuse != nil:
		return s.Refuse(call)
	}
	return nil
}

func (s *Server) admit() bool {
	s.admitted = slices.DeleteFunc(s.admitted, func(at time.Time) bool { return time.Since(at) > time.Second })
	if s.Quota > 0 && len(s.admitted) >= s.Quota {
		return false
	}
	s.admitted = append(s.admitted, time.Now())
	return true
}

func (s *Server) assumeRole(w http.ResponseWriter, r *http.Request) {
	role := r.FormValue("RoleArn")
	call := Call{Action: r.FormValue("Action"), Role: role, ExternalID: r.FormValue("ExternalId")}
	if failure := s.record(call); failure != nil {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>",
			failure.Code, failure.Message)
		return
	}
	key := rand.Text()
	s.roles[key] = role
	fmt.Fprintf(w, "<AssumeRoleResponse><AssumeRoleResult><Credentials>"+
		"<AccessKeyId>%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"+
		"<SessionToken>t</SessionToken><Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>",
		key, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
}

package paramstest

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ARNPrefix and a parameter's name make its ARN.
const ARNPrefix = "arn:aws:ssm:" + Region + ":" + Account + ":parameter"

const (
	pageSize = 10
	// firstDate is the time of the first version that is stored, in seconds since 1970.
	firstDate = 1767225600
)

type version struct {
	kind, value string
	labels      []string
	modified    float64
	// forgotten says that the history no longer has it.
	forgotten bool
}

// input has the fields of every action.
type input struct {
	Name, Path, NextToken, Type, Value   string
	Names                                []string
	WithDecryption, Recursive, Overwrite bool

	SecretID     string `json:"SecretId"`
	VersionID    string `json:"VersionId"`
	VersionStage string
}

func (in input) names() []string {
	if in.Names != nil {
		return in.Names
	}
	return []string{in.Name + in.Path + in.SecretID}
}

type parameter struct {
	Name, ARN, Type, Value string
	Selector               string `json:",omitempty"`
	Version                int
	LastModifiedDate       float64
}

type output struct {
	Parameter         *parameter  `json:",omitempty"`
	Parameters        []parameter `json:",omitzero"`
	InvalidParameters []string    `json:",omitempty"`
	NextToken         string      `json:",omitempty"`
}

// Put adds a version of a SecureString.
func (s *Server) Put(name, value string, labels ...string) {
	s.PutAs("SecureString", name, value, labels...)
}

// PutAs adds a version of any type.
func (s *Server) PutAs(kind, name, value string, labels ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.add(name, version{kind: kind, value: value, labels: labels})
}

func (s *Server) add(name string, v version) {
	v.modified = firstDate + float64(s.clock)*1.125
	s.history[name], s.clock = append(s.history[name], v), s.clock+1
}

// Delete removes a parameter or secret with all its versions.
func (s *Server) Delete(name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.history, name)
	delete(s.secrets, name)
}

// Forget removes one version of a parameter, as AWS does with the oldest once there are more than 100.
func (s *Server) Forget(name string, version int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.history[name][version-1].forgotten = true
}

// Get returns the type and value of a parameter's latest version.
func (s *Server) Get(name string) (kind, value string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p, _ := s.find(name, true)
	return p.Type, p.Value
}

func (s *Server) answer(action string, in input) (*output, *Error) {
	switch action {
	case "GetParameter":
		if p, ok := s.find(in.Name, in.WithDecryption); ok {
			return &output{Parameter: &p}, nil
		}
		return nil, &Error{Code: "ParameterNotFound"}
	case "GetParameters":
		return s.getParameters(in)
	case "GetParametersByPath":
		return s.getByPath(in), nil
	case "PutParameter":
		if len(s.history[in.Name]) > 0 && !in.Overwrite {
			return nil, &Error{Code: "ParameterAlreadyExists"}
		}
		s.add(in.Name, version{kind: in.Type, value: in.Value})
		return &output{}, nil
	}
	return nil, &Error{Code: "UnknownOperationException"}
}

func (s *Server) find(spelling string, decrypt bool) (parameter, bool) {
	name, selector, _ := strings.Cut(strings.TrimPrefix(spelling, ARNPrefix), ":")
	for i, v := range slices.Backward(s.history[name]) {
		if v.forgotten || selector != "" && selector != strconv.Itoa(i+1) && !slices.Contains(v.labels, selector) {
			continue
		}
		p := parameter{Name: name, ARN: ARNPrefix + name, Type: v.kind, Value: v.value, Version: i + 1}
		p.LastModifiedDate = v.modified
		if selector != "" {
			p.Selector = ":" + selector
		}
		if strings.HasPrefix(spelling, ARNPrefix) {
			p.Name = p.ARN
		}
		if !decrypt && v.kind == "SecureString" {
			p.Value = "AQICAHciphertext"
		}
		return p, true
	}
	return parameter{}, false
}

func (s *Server) getParameters(in input) (*output, *Error) {
	if len(in.Names) == 0 || len(in.Names) > pageSize {
		return nil, &Error{Code: "ValidationException"}
	}
	out := &output{}
	for _, name := range slices.Sorted(slices.Values(in.Names)) {
		if p, ok := s.find(name, in.WithDecryption); ok {
			out.Parameters = append(out.Parameters, p)
		} else {
			out.InvalidParameters = append(out.InvalidParameters, name)
		}
	}
	return out, nil
}

// getByPath's token is an offset, after a dash if an empty page gave it.
func (s *Server) getByPath(in input) *output {
	offset, afterEmpty := strings.CutPrefix(in.NextToken, "-")
	if s.EmptyPages && !afterEmpty {
		return &output{Parameters: []parameter{}, NextToken: "-" + offset}
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.history)), func(name string) bool {
		rest, below := strings.CutPrefix(name, strings.TrimSuffix(in.Path, "/")+"/")
		return !below || !in.Recursive && strings.Contains(rest, "/")
	})
	first, _ := strconv.Atoi(offset)
	end, out := min(first+pageSize, len(names)), &output{Parameters: []parameter{}}
	for _, name := range names[first:end] {
		p, _ := s.find(name, in.WithDecryption)
		out.Parameters = append(out.Parameters, p)
	}
	if end < len(names) {
		out.NextToken = strconv.Itoa(end)
	}
	return out
}

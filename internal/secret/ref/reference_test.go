package ref_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/store"
	"github.com/precast-krm/precast/internal/testing/paramstest"
)

const (
	role      = "arn:aws:iam::123456789012:role/team/reader"
	secretARN = "arn:aws:secretsmanager:eu-west-1:123456789012:secret:app/db-AbCdEf"
	versionID = "01234567-89ab-cdef-0123-456789abcdef"
)

var variables = ref.Variables{
	"env": "prod", "team": "a/b", "region": "eu-west-1", "role": role, "v": "3", "pinned": "db:3",
	"up": "../x", "dot": ".", "option": "a?region=us-east-1", "fragment": "a#/b", "escape": "%2e%2e", "empty": "",
}.In("web")

func parse(text string) ([]ref.Part, error) { return ref.Parse(text, variables) }

// wellFormed maps a text to its parts, with each reference in angle brackets.
var wellFormed = map[string]string{
	"":                                          "",
	"no reference, ref+ or awsssm://x":          "no reference, ref+ or awsssm://x",
	"ref+awsssm://app/db":                       "</app/db>",
	"ref+awsssm:///app/db":                      "</app/db>",
	"ref+awsssm://top":                          "</top>",
	"secretref+awsssm://app/db":                 "</app/db>",
	"ref+awsssm://app/db+":                      "</app/db>",
	"ref+awsssm://app/db\n":                     "</app/db>\n",
	"ref+awsssm://app%2Fdb":                     "</app/db>",
	"ref+awsssm://app/db:3":                     "</app/db:3>",
	"ref+awsssm://app/db?version=3":             "</app/db:3>",
	"ref+awsssm://app/db?label=live":            "</app/db:live>",
	"ref+awsssm://app#/db":                      "</app/db>",
	"ref+awsssm://app/?#db":                     "</app/db>",
	"ref+awsssm://app?recursive=true#/db/host":  "</app/db/host>",
	"ref+awsssm://app/db?mode=singleparam":      "</app/db>",
	"ref+awsssm://app/db?mode=singleparam#/a/b": "</app/db field=a/b>",
	"ref+awsssm://app/db?decode=base64":         "</app/db base64>",

	"ref+awsssm://a?region=us-gov-west-1&profile=prod&role_arn=" + role + "&": "</a us-gov-west-1 prod " + role + ">",
	"ref+awsssm://" + paramstest.ARNPrefix + "/app/db?version=2":              "<" + paramstest.ARNPrefix + "/app/db:2>",

	"ref+awsssm://{env}/{namespace}/db:3":            "</prod/web/db:3>",
	"ref+awsssm://x-{team}#/{env}":                   "</x-a/b/prod>",
	"ref+awsssm://a?region={region}&role_arn={role}": "</a eu-west-1 " + role + ">",
	`ref+awsssm://a?encode=url\u0026optional=true`:   "</a url optional>",
	"ref+awsssm://a?default=":                        "</a default=>",
	"ref+awsssm://a?default=x%20%26y&encode=json+z":  "</a json default=x &y>z",

	"ref+awssecrets://a?+b#/c":                                   "<a>b#/c",
	"ref+awssecrets://a+ref+awssecrets://b+@c":                   "<a><b>@c",
	"ref+awsssm://a?default=x&+y":                                "</a default=x>y",
	"ref+awssecrets://a+/b#/c":                                   "<a>/b#/c",
	"ref+awssecrets://app/db":                                    "<app/db>",
	"ref+awssecrets:///{env}/db#/a/b":                            "</prod/db field=a/b>",
	"ref+awssecrets://a%2Bb?version_stage=AWSPREVIOUS&profile=p": "<a+b?version_stage=AWSPREVIOUS p>",
	"ref+awssecrets://a?version_id=" + versionID:                 "<a?version_id=" + versionID + ">",
	"ref+awssecrets://" + secretARN + "?region=eu-west-1":        "<" + secretARN + " eu-west-1>",
	"ref+awssecrets:///" + secretARN:                             "<" + secretARN + ">",

	"postgres://ref+awsssm://user+:ref+awsssm://pass+@db/shop": "postgres://</user>:</pass>@db/shop",
	"ref+awsssm://a+ref+awsssm://b++":                          "</a></b>+",
	"ref+awsssm://a, ref+awsssm://b,":                          "</a>, </b>,",
	`{"a":"ref+awsssm://a","b":'ref+awsssm://b'}`:              `{"a":"</a>","b":'</b>'}`,
}

var malformed = map[string]string{
	"ref+awsssm://a?default=x#/b":            "for a field add mode=singleparam",
	"ref+awsssm://a?optional=true#/b":        "would hide a slip",
	"ref+awssecrets://a/db+read+only#/b":     "write ref+awssecrets://a/db%2Bread%2Bonly if it is",
	"ref+awssecrets://a+b":                   "write ref+awssecrets://a%2B... if it is, or else ref+awssecrets://a?+",
	"ref+awssecrets://a+{env}":               "the + may be part of its name",
	"ref+awsssm://a?default=x+y":             "or else ref+awsssm://a?default=...&+",
	"ref+awssecrets://a+b?region=eu-west-1":  "or else ref+awssecrets://a?+",
	"ref+awsssm://a?keys=a,,b":               "has an empty key",
	"ref+awsssm://a?prefix=a/":               "cannot start a key",
	"ref+awsssm://a?external_id=x":           "external",
	"ref+awsssm://a ref%2Bawsssm%3A%2F%2Fb":  "percent-encoded",
	"ref+awsssm://a?default =x":              "the option default has no value",
	"ref+awssecrets://a?default=x#/{env}":    "a field takes no variable",
	"ref+awsssm://{stage}/db":                "unknown variable {stage} (known: dot, empty, env,",
	"ref+awsssm://a/{up}":                    "has .. or a character",
	"ref+awsssm://a/{dot}{dot}/b":            "empty, . or ..",
	"ref+awsssm://{option}":                  "has .. or a character",
	"ref+awsssm://{fragment}":                "has .. or a character",
	"ref+awsssm://a/{escape}":                "has .. or a character",
	"ref+awsssm://{empty}/a":                 "is empty",
	"ref+awsssm://a?region={role}":           "not a region's name",
	"ref+awsssm://a?profile={env}":           "not a profile's name",
	"ref+awsssm://a:{v}":                     "takes no variable",
	"ref+awsssm://a:1{v}":                    "takes no variable",
	"ref+awsssm://{pinned}":                  "takes no variable",
	"ref+awsssm://a?version={v}":             "takes no variable",
	"ref+awsssm://a?label={env}":             "takes no variable",
	"ref+awsssm://a?encode=hex":              "use url or json or base64 or indent",
	"ref+awsssm://a?default=&default=":       "default is repeated",
	"ref+awsssm://a?default=x&optional=true": "keep one",
	"ref+awsssm://a?version_stage=x":         "an option is unknown",

	"ref+awssecrets://a?version_stage={env}":              "takes no variable",
	"ref+awssecrets://a?version_id=3":                     "the version ID is not",
	"ref+awssecrets://a?label=x":                          "an option is unknown",
	"ref+awssecrets://" + secretARN + "?region=us-east-1": "differs from the ARN's region",

	"ref+awsssm://":                                                "the name is empty",
	"ref+awsssm:/app/db":                                           "the start is misspelt",
	"ref+awsssm//app/db":                                           "the start is misspelt",
	"ref+awsssm///app/db":                                          "the start is misspelt",
	"ref+awssm://app/db":                                           "the start is misspelt",
	"ref+aws-ssm://app/db":                                         "the start is misspelt",
	"ref+AWSSSM://app/db":                                          "the start is misspelt",
	"ref+awsssm://app/../db":                                       "empty, . or ..",
	"ref+awsssm://app/%2e%2e/db":                                   "empty, . or ..",
	"ref+awsssm://app#/../db":                                      "empty, . or ..",
	"ref+awsssm://app/pass@db":                                     "a character that Parameter Store refuses",
	"ref+awsssm://app/%zz":                                         "two hex digits",
	"ref+awsssm://app/db:0":                                        "no version or label",
	"ref+awsssm://app/db?sslmode=require":                          "an option is unknown; use decode, default",
	"ref+awsssm://app/db?version=":                                 "not a number from 1",
	"ref+awsssm://app/db?version=03":                               "not a number from 1",
	"ref+awsssm://app/db?label=3":                                  "the label is not one",
	"ref+awsssm://app/db?version=1&version=2":                      "version is repeated",
	"ref+awsssm://app/db?version=1&label=a":                        "more than one version or label",
	"ref+awsssm://app/db:1?version=2":                              "more than one version or label",
	"ref+awsssm://app/db?mode=multi":                               "use singleparam",
	"ref+awsssm://app/db?decode=hex":                               "use base64",
	"ref+awsssm://app/db?region=example.com/":                      "not a region's name",
	"ref+awsssm://app/db?role_arn=reader":                          "not a role's ARN",
	"ref+awsssm://app/db?profile=a%0Ab":                            "not a profile's name",
	"ref+awsssm://arn:aws:s3:::bucket":                             "the ARN is not a parameter's",
	"ref+awsssm://app/ref+envsubst://$STAGE":                       "cannot be nested",
	"ref+awsssm://a,ref+awsssm://b":                                "end the first with +",
	"ref+awsssm://a ref+awsssm://":                                 "number 2 in this entry",
	"ref+vault://kv/db#/password":                                  "another of vals' backends",
	"ref+awsssm://a" + strings.Repeat("/a", 15):                    "too long",
	"ref+awsssm://" + paramstest.ARNPrefix + "/a?region=us-east-1": "differs from the ARN's region",
}

func describe(parts []ref.Part) string {
	var text strings.Builder
	for _, part := range parts {
		r := part.Reference
		if r == nil {
			text.WriteString(part.Literal.Reveal())
			continue
		}
		words := fmt.Sprintln(r.Request.Name, r.Request.Region, r.Request.Profile, r.Request.Role)
		if r.Field != "" {
			words += " field=" + r.Field
		}
		if r.Base64 {
			words += " base64"
		}
		words += " " + r.Encoding
		if r.Optional {
			words += " optional"
		}
		if r.Default != nil {
			words += " default=" + r.Default.Reveal()
		}
		text.WriteString("<" + strings.Join(strings.Fields(words), " ") + ">")
	}
	return text.String()
}

func TestWellFormedReferences(t *testing.T) {
	for text, want := range wellFormed {
		parts, err := parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, describe(parts), text)
	}
}

func TestMalformedReferences(t *testing.T) {
	for text, want := range malformed {
		_, err := parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestExtract(t *testing.T) {
	const pointer = "?mode=singleparam#/"
	const field = pointer + "a/b"
	for _, c := range []struct{ options, value, want, wantErr string }{
		{options: "", value: " as it is\r\n", want: " as it is\r\n"},
		{options: field, value: `{"a": {"b": "x\u00e9\n\ud83d\udd11"}}`, want: "xé\n🔑"},
		{options: field, value: `{"a": {"b": 12345678901234567890.10}}`, want: "12345678901234567890.10"},
		{options: field, value: "a: {b: 012}", want: "012"},
		{options: field, value: "a:\n  b: no", want: "no"},
		{options: "?decode=base64", value: "AP\n8=\n", want: "\x00\xff"},
		{options: "?decode=base64&mode=singleparam#/a", value: `{"a": "aGk="}`, want: "hi"},
		{options: "?decode=base64", value: "not base64", wantErr: "is not base64"},
		{options: field, value: `{"a": {"b": 1, "b": 2}}`, wantErr: "has a key twice"},
		{options: field, value: "plain", wantErr: "not a JSON or YAML mapping"},
		{options: field, value: `{"a": `, wantErr: "is not valid JSON"},
		{options: field, value: " {\"a\": {\"b\": \"one\ntwo\"}}", wantErr: `write a line break as \n`},
		{options: field, value: "\ufeff{\"a\":\r\n{\"b\": 1}}\r\n", want: "1"},
		{options: pointer + "a/1/b", value: `{"a": [0, {"b": "x"}]}`, want: "x"},
		{options: pointer + "0", value: `["x"]`, want: "x"},
		{options: pointer + "0", value: `{"0": "x"}`, want: "x"},
		{options: pointer + "a~1b/~01/~x", value: `{"a/b": {"~1": {"~x": "x"}}}`, want: "x"},
		{options: pointer + "a%20b", value: `{"a b": "x"}`, want: "x"},
		{options: pointer + "1", value: `["x"]`, wantErr: "lacks the field"},
		{options: pointer + "-1", value: `["x"]`, wantErr: "lacks the field"},
		{options: field, value: `{"a": {"b": null}}`, wantErr: "lacks the field"},
		{options: field, value: `{"a": "text"}`, wantErr: "lacks the field"},
		{options: field, value: `{"a": {"b": [1]}}`, wantErr: "a list, a mapping"},
		{options: field, value: "a:\n  b: !pass word", wantErr: "a YAML tag"},
	} {
		parts, err := parse("ref+awsssm://p" + c.options)
		require.NoError(t, err)
		got, err := parts[0].Reference.Value(store.Result{Parameters: []store.Parameter{{Value: secret.New(c.value)}}})
		if c.wantErr == "" {
			require.NoError(t, err, c.value)
			assert.Equal(t, c.want, got.Reveal(), c.value)
		} else {
			require.ErrorContains(t, err, c.wantErr, c.value)
		}
	}
}

// slips maps a mistake to the cure that its error must end with.
var slips = map[string]string{
	"ref+awssecrets://app/db:password::":            "ref+awssecrets://app/db#/password",
	"ref+awssecrets://app/db:password:AWSPREVIOUS:": "ref+awssecrets://app/db#/password",
	"ref+awssecrets://" + secretARN + ":password::": "ref+awssecrets://" + secretARN + "#/password",
	"secretref+aws-ssm:/app/db":                     "ref+awsssm:// or ref+awssecrets://",
	"ref+awssecretsmanager://db#/a":                 "ref+awsssm:// or ref+awssecrets://",
	"ref+awsssm://a?mode=singleparam#/b&encode=url": "before the #; move them",
	"ref+awssecrets://a#/b?encode=url":              "before the #; move them",
	"ref+awsssm://a?defualt=hunter2":                "end it with +",
	"ref+awsssm://user:hunter2@host/db":             "end it with +",
	"ref+awsssm://pass?encode=url@host/db":          "end it with +",
	"[ref+awsssm://{env}/a]":                        "end it with +",
}

func TestASlipGetsItsCure(t *testing.T) {
	for text, want := range slips {
		_, err := parse(text)
		assert.Regexp(t, " "+regexp.QuoteMeta(want)+"$", fmt.Sprint(err), text)
	}
}

func TestADisguisedReferenceIsFoundAtAnyOffset(t *testing.T) {
	for _, reference := range []string{"ref+awsssm://a", "ref+awssecrets://a"} {
		for _, before := range []string{"", "a", "ab"} {
			nested := base64.StdEncoding.EncodeToString([]byte(before + reference))
			require.ErrorContains(t, ref.CheckNotEncoded("Basic "+nested), "encode=base64")
		}
		once := url.QueryEscape(reference)
		for _, text := range []string{once, strings.ToLower(once), url.QueryEscape(once), url.PathEscape(reference)} {
			require.ErrorContains(t, ref.CheckNotEncoded(text), "percent-encoded", text)
		}
		require.NoError(t, ref.CheckNotEncoded(reference))
	}
}

var (
	safeName  = regexp.MustCompile(`^(arn:[a-z-]+:ssm:[a-z0-9-]+:\d{12}:parameter)?(/[\w.-]+){1,15}(:[\w.-]+)?$`)
	safeLabel = regexp.MustCompile(`^[a-z0-9-]*$`)
	// quotable is all that an error may repeat: a corrected reference, or the name of a variable.
	quotable = regexp.MustCompile(`backends, \w+|ref\+aws\w+://(?s:.*)$|variable \{[\w-]+\}`)
	// rewritten is what a reference's Text does not keep as it was written.
	rewritten = regexp.MustCompile(`\{|default=|\\u0026`)
)

func FuzzParse(f *testing.F) {
	for _, texts := range []map[string]string{wellFormed, malformed, slips} {
		for text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		parts, err := parse(text)
		if err != nil {
			// No message has these letters, so they could only be quoted.
			_, err = parse(strings.ReplaceAll(text, "d", "ZQ"))
			assert.NotContains(t, quotable.ReplaceAllString(fmt.Sprint(err), ""), "ZQ")
			return
		}
		var joined strings.Builder
		references := 0
		for _, part := range parts {
			if part.Reference == nil {
				require.NotZero(t, part.Literal.Len())
				require.False(t, ref.HasReference(part.Literal.Reveal()), "a reference would be sealed as text")
				joined.WriteString(part.Literal.Reveal())
				continue
			}
			references++
			checkRequest(t, part.Reference.Request)
			joined.WriteString(part.Reference.Text)
			if !rewritten.MatchString(text) {
				alone, err := parse(part.Reference.Text)
				require.NoError(t, err)
				require.Equal(t, []ref.Part{part}, alone, "the text around it changes the reference")
			}
		}
		require.True(t, text == joined.String() || rewritten.MatchString(text), "the parts do not add up")
		require.Equal(t, ref.HasReference(text), references > 0)
	})
}

func checkRequest(t *testing.T, request store.Request) {
	t.Helper()
	name, parseName := request.Name, store.ParseName
	if name.IsSecret() {
		name, parseName = name.Unversioned(), store.ParseSecretName
	} else {
		require.Regexp(t, safeName, name.String())
	}
	require.NotContains(t, name.Path()+"/", "/../")
	require.Regexp(t, safeLabel, request.Region)
	reparsed, err := parseName(name.String())
	require.NoError(t, err)
	require.Equal(t, name, reparsed, "the name that is checked is not the one that is sent")
}

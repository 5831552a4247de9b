package ref_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/ref"
	"github.com/precast-krm/precast/internal/secret/store"
	"github.com/precast-krm/precast/internal/testing/paramstest"
)

const role = "arn:aws:iam::123456789012:role/team/reader"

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

	"postgres://ref+awsssm://user+:ref+awsssm://pass+@db/shop": "postgres://</user>:</pass>@db/shop",
	"ref+awsssm://a+ref+awsssm://b++":                          "</a></b>+",
	"ref+awsssm://a, ref+awsssm://b,":                          "</a>, </b>,",
	`{"a":"ref+awsssm://a","b":'ref+awsssm://b'}`:              `{"a":"</a>","b":'</b>'}`,
}

var malformed = map[string]string{
	"ref+awsssm://":                                                "the name is empty",
	"ref+awsssm:/app/db":                                           "the start is misspelt",
	"ref+awsssm//app/db":                                           "the start is misspelt",
	"ref+awsssm///app/db":                                          "the start is misspelt",
	"ref+awssm://app/db":                                           "the start is misspelt",
	"ref+aws-ssm://app/db":                                         "the start is misspelt",
	"ref+AWSSSM://app/db":                                          "the start is misspelt",
	"ref+awsssm://app/db/":                                         "empty, . or ..",
	"ref+awsssm://app//db":                                         "empty, . or ..",
	"ref+awsssm://app/../db":                                       "empty, . or ..",
	"ref+awsssm://app/%2e%2e/db":                                   "empty, . or ..",
	"ref+awsssm://app#/../db":                                      "empty, . or ..",
	"ref+awsssm://app/pass@db":                                     "a character that Parameter Store refuses",
	"ref+awsssm://app/%zz":                                         "two hex digits",
	"ref+awsssm://app/db:0":                                        "no version or label",
	"ref+awsssm://app/db?verison=3":                                "did you mean version?",
	"ref+awsssm://app/db?encode=base64":                            "did you mean decode?",
	"ref+awsssm://app/db?sslmode=require":                          "an option is unknown; use decode, label",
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
		text.WriteString("<" + strings.Join(strings.Fields(words), " ") + ">")
	}
	return text.String()
}

func TestWellFormedReferences(t *testing.T) {
	for text, want := range wellFormed {
		parts, err := ref.ParseText(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, describe(parts), text)
	}
}

func TestMalformedReferences(t *testing.T) {
	for text, want := range malformed {
		_, err := ref.ParseText(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestExtract(t *testing.T) {
	const field = "?mode=singleparam#/a/b"
	for _, c := range []struct{ options, value, want, wantErr string }{
		{options: "", value: " as it is\r\n", want: " as it is\r\n"},
		{options: field, value: `{"a": {"b": "x\u00e9\n\ud83d\udd11"}}`, want: "xé\n🔑"},
		{options: field, value: `{"a": {"b": 12345678901234567890.10}}`, want: "12345678901234567890.10"},
		{options: field, value: "a: {b: 012}", want: "012"},
		{options: field, value: "a:\n  b: no", want: "no"},
		{options: "?decode=base64", value: "AP\n8=\n", want: "\x00\xff"},
		{options: "?decode=base64&mode=singleparam#/a", value: `{"a": "aGk="}`, want: "hi"},
		{options: "?decode=base64", value: "not base64", wantErr: "is not base64"},
		{options: field, value: "plain", wantErr: "not a JSON or YAML mapping"},
		{options: field, value: `{"a": `, wantErr: "not a JSON or YAML mapping"},
		{options: field, value: `{"a": {"b": null}}`, wantErr: "lacks the field"},
		{options: field, value: `{"a": "text"}`, wantErr: "lacks the field"},
		{options: field, value: `{"a": {"b": [1]}}`, wantErr: "a list, a mapping"},
		{options: field, value: "a:\n  b: !pass word", wantErr: "a YAML tag"},
	} {
		parts, err := ref.ParseText("ref+awsssm://p" + c.options)
		require.NoError(t, err)
		got, err := parts[0].Reference.Extract(secret.New(c.value))
		assert.Equal(t, c.want, got.Reveal(), c.value)
		if c.wantErr == "" {
			require.NoError(t, err, c.value)
		} else {
			require.ErrorContains(t, err, c.wantErr, c.value)
		}
	}
}

var (
	safeName  = regexp.MustCompile(`^(arn:[a-z-]+:ssm:[a-z0-9-]+:\d{12}:parameter)?(/[\w.-]+){1,15}(:[\w.-]+)?$`)
	safeLabel = regexp.MustCompile(`^[a-z0-9-]*$`)
)

func FuzzParseText(f *testing.F) {
	for _, texts := range []map[string]string{wellFormed, malformed} {
		for text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		parts, err := ref.ParseText(text)
		if err != nil {
			// No message has these letters, so they could only be quoted.
			_, err = ref.ParseText(strings.ReplaceAll(text, "d", "ZQ"))
			assert.NotContains(t, fmt.Sprint(err), "ZQ")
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
			checkReference(t, part.Reference)
			joined.WriteString(part.Reference.Text)
		}
		require.Equal(t, text, joined.String(), "the parts do not add up")
		require.Equal(t, ref.HasReference(text), references > 0)
	})
}

func checkReference(t *testing.T, r *ref.Reference) {
	t.Helper()
	name := r.Request.Name
	require.Regexp(t, safeName, name.String())
	require.NotContains(t, name.Path()+"/", "/../")
	require.Regexp(t, safeLabel, r.Request.Region)

	reparsed, err := store.ParseName(name.String())
	require.NoError(t, err)
	require.Equal(t, name, reparsed, "the name that is checked is not the one that is sent")

	alone, err := ref.ParseText(r.Text)
	require.NoError(t, err)
	require.Len(t, alone, 1)
	require.Equal(t, r, alone[0].Reference, "the text around it changes the reference")
}

package review_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/review"
	"github.com/precast-krm/precast/internal/testing/rendertest"
)

const (
	db        = ": Secret web/db: "
	reference = "ref+awsssm://web/db"
	role      = "arn:aws:iam::123456789012:role/admin"
)

func annotated(annotations string) state {
	return edited("{name: db, namespace: web}", "{name: db, namespace: web, annotations: {"+annotations+"}}")
}

func (s state) with(settings string) state {
	s.settings = settings
	return s
}

// locked adds a lock file. Each entry is its fields, but for the store.
func (s state) locked(entries ...string) state {
	text := "lockVersion: 1\nentries:\n- {store: ssm, " + strings.Join(entries, "}\n- {store: ssm, ") + "}\n"
	s.files = []rendertest.File{{Path: "precast.lock", Text: text}}
	return s.with(s.settings + "\nssm: {lockFile: precast.lock}")
}

func TestAlertsAboutWhatIsRead(t *testing.T) {
	newly := func(what string) []string { return []string{"parameter" + db + "it newly reads " + what} }
	variable, secrets := edited(reference, "ref+awsssm://{env}/db"), ""
	plain := state{files: []rendertest.File{{
		Path: "app/open.yaml",
		Text: "{apiVersion: v1, kind: ConfigMap, metadata: {name: open, namespace: web}, data: {a: '" + reference + "'}}",
	}}}
	checkAlerts(t, map[string]change{
		"another name": {after: edited(reference, "ref+awsssm://prod/root"), want: newly("the parameter /prod/root")},
		"another value of a variable": {
			before: variable.with("variables: {env: dev}"), after: variable.with("variables: {env: prod}"),
			want: newly("the parameter /prod/db"),
		},
		"a role": {after: annotated("aws-iam/role-arn: " + role), want: newly("the parameter /web/db as the role " + role)},
		"a region and a profile": {
			after: edited(reference, reference+"?region=us-east-1&profile=admin"),
			want:  newly("the parameter /web/db in us-east-1 with the profile admin"),
		},
		"a directory": {
			after: annotated("aws-ssm/aws-param-name: /prod, aws-ssm/aws-param-type: Directory"),
			want:  newly("every parameter under /prod"),
		},
		"Secrets Manager": {
			before: state{settings: secrets}, after: edited(reference, "ref+awssecrets://web/db").with(secrets),
			want: newly("the secret web/db"),
		},
		"another namespace": {
			after: edited("{name: db, namespace: web}", "{name: db, namespace: mine}"),
			want: []string{
				"parameter: Secret mine/db: it newly reads the parameter /web/db",
				"secret-use: Deployment web/shop: it still uses Secret web/db, which is removed",
			},
		},
		"in the clear": {after: plain.with("ssm: {plain: [/web/]}"), want: []string{
			`setting: the setting ssm.plain changes from none to ["/web/"]`,
			"plaintext: ConfigMap web/open: it newly reads the parameter /web/db, and has the value in the clear",
		}},
		"a wider fence": {
			before: state{settings: "ssm: {allow: [/web/]}"},
			want:   []string{`setting: the setting ssm.allow changes from ["/web/"] to none`},
		},
	})
}

func TestAlertsAboutRotation(t *testing.T) {
	rotation := func(what string) []string { return []string{"rotation" + db + "the parameter " + what} }
	at := func(s state, version string) state { return s.locked("name: /web/db, version: " + version) }
	twice := edited(reference+`"`, reference+`", old: "`+reference+`?version=1"`)
	optional, seeded := edited(reference, reference+"?optional=true"), state{settings: "sealing: {seed: /seed}"}
	directory := func(members string) state {
		return annotated("aws-ssm/aws-param-name: /all, aws-ssm/aws-param-type: Directory").
			locked("name: /web/db, version: 1", "name: /all/, members: ["+members+"]")
	}
	checkAlerts(t, map[string]change{
		"in a reference": {
			before: edited(reference, reference+"?version=3"), after: edited(reference, reference+"?version=4"),
			want: rotation("/web/db is rotated from version 3 to version 4"),
		},
		"in the lock": {
			before: at(state{}, "3"), after: at(state{}, "4"), want: rotation("/web/db is rotated from version 3 to version 4"),
		},
		"back to a version that another entry has": {
			before: at(twice, "3"), after: at(twice, "1"), want: rotation("/web/db is no longer held at version 3"),
		},
		"made again": {
			before: at(state{}, `1, modified: "2026-01-01T00:00:00.000Z"`),
			after:  at(state{}, `1, modified: "2026-02-01T00:00:00.000Z"`),
			want:   rotation("/web/db is rotated to one that was deleted and made again"),
		},
		"a lock that goes": {before: at(state{}, "3"), want: append(
			[]string{"setting: the setting ssm.lockFile changes from precast.lock to none"},
			rotation("/web/db is no longer held at version 3")...)},
		"a version that comes": {
			after: edited(reference, reference+"?version=3"), want: rotation("/web/db is now held at version 3"),
		},
		"from a reference into the lock": {
			before: at(edited(reference, reference+"?version=3"), "3"),
			after:  at(state{}, "3"),
		},
		"an optional one that appears": {
			before: optional.locked("name: /web/db, absent: true"), after: at(optional, "1"),
			want: append([]string{"parameter" + db + "it newly reads the parameter /web/db"},
				rotation("/web/db is now held at version 1")...),
		},
		"a directory's members": {
			before: directory("{name: /all/a, version: 1}, {name: /all/b, version: 1}, {name: /all/same, version: 1}"),
			after:  directory("{name: /all/a, version: 2}, {name: /all/c, version: 1}, {name: /all/same, version: 1}"),
			want: []string{
				"parameter" + db + "it newly reads the parameter /all/c",
				"rotation" + db + "the parameter /all/a is rotated from version 1 to version 2",
				"rotation" + db + "the parameter /all/b is now locked as missing",
			},
		},
		"the seed": {
			before: seeded.locked("name: /seed, version: 1"), after: seeded.locked("name: /seed, version: 2"),
			want: []string{"seed: the sealing seed changes from /seed:1 to /seed:2; whoever knows it can guess at values"},
		},
	})
}

func TestTheDefaultFormatNamesALockedRotationBesideOtherChanges(t *testing.T) {
	result := compare(t, state{}.locked("name: /web/db, version: 3"),
		annotated("a: b").locked("name: /web/db, version: 4"))
	assert.Regexp(t, `\A# Secret web/db: .* is rotated from version 3 to version 4.\n#.*\n--- SealedSecret`,
		written(t, review.Text, result))
}

func TestAlertsAboutWhoCanOpenAValue(t *testing.T) {
	const wide = `sealedsecrets.bitnami.com/cluster-wide: "true"`
	checkAlerts(t, map[string]change{
		"a Secret's scope": {
			after: annotated(wide),
			want:  []string{"scope" + db + "its scope changes from strict to cluster-wide"},
		},
		"the default scope": {after: state{settings: "sealing: {scope: namespace-wide}"}, want: []string{
			"scope: the default scope changes from strict to namespace-wide",
			"scope" + db + "its scope changes from strict to namespace-wide",
		}},
		"a new Secret with a wide scope": {
			before: edited(reference, "literal"), after: annotated(wide), want: []string{
				"scope" + db + "it is sealed in the wide scope cluster-wide",
				"parameter" + db + "it newly reads the parameter /web/db",
			},
		},
		"plain Secrets are no longer sealed": {
			before: state{settings: "sealing: {plainSecrets: seal}", edits: []string{reference, "literal"}},
			after:  edited(reference, "literal"),
			want: []string{
				"setting: the setting sealing.plainSecrets changes from seal to none",
				"plaintext: Secret web/db: it is no longer sealed, and reaches the output as it is written",
			},
		},
		"another container mounts it": {
			after: edited(`"logs:1"`, `"logs:1", volumeMounts: [{name: all}]`),
			want:  []string{"secret-use: Deployment web/shop: its container logs newly gets the values of db"},
		},
		"its pods begin to roll": {
			before: state{settings: "sealing: {seed: /seed}"},
			after:  annotated(`precast.dev/roll: "true"`).with("sealing: {seed: /seed}"),
		},
	})
}

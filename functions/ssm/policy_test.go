package ssm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/functions/ssm"
	"github.com/precast-krm/precast/internal/config"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/testing/paramstest"
)

func TestWhatEachRequestNeeds(t *testing.T) {
	const (
		get       = "default: ssm:GetParameters "
		getSecret = "default: secretsmanager:GetSecretValue "
		here      = "arn:*:ssm:*:111111111111:parameter"
		secrets   = "arn:*:secretsmanager:*:111111111111:secret:"
		secretARN = paramstest.SecretARNPrefix + "app/db"
		role      = "arn:aws-cn:iam::222222222222:role/reader"
	)
	type use struct{ locked, forLock bool }
	newest, locked, versions := use{}, use{locked: true}, use{locked: true, forLock: true}
	cfg := new(config.Config)
	cfg.SSM.LockFile = "precast.lock"
	for _, c := range []struct {
		request string
		use     use
		want    []string
	}{
		{"key:live", newest, []string{get + here + "/key"}},
		{paramstest.ARNPrefix + "/key:3", newest, []string{get + paramstest.ARNPrefix + "/key"}},
		{"key?region=cn-north-1", newest, []string{get + "arn:aws-cn:ssm:cn-north-1:111111111111:parameter/key"}},
		{"a?region=us-gov-west-1", newest, []string{get + "arn:aws-us-gov:ssm:us-gov-west-1:111111111111:parameter/a"}},
		{"a?region=eusc-de-east-1", newest, []string{get + "arn:aws-eusc:ssm:eusc-de-east-1:111111111111:parameter/a"}},
		{"a?region=us-iso-east-1", newest, []string{get + "arn:aws-iso:ssm:us-iso-east-1:111111111111:parameter/a"}},
		{"a?region=us-isob-east-1", newest, []string{get + "arn:aws-iso-b:ssm:us-isob-east-1:111111111111:parameter/a"}},
		{"a?region=us-east-1", newest, []string{get + "arn:aws:ssm:us-east-1:111111111111:parameter/a"}},
		{"aws/service/ami", newest, []string{get + "arn:*:ssm:*::parameter/aws/service/ami"}},
		{"aws/reference/secretsmanager/db", newest, []string{
			getSecret + secrets + "db-??????", get + here + "/aws/reference/secretsmanager/db",
		}},
		{"key?profile=p&role_arn=" + role, newest, []string{
			"profile p: sts:AssumeRole " + role, "profile p: sts:TagSession " + role,
			role + ": ssm:GetParameters arn:aws-cn:ssm:*:222222222222:parameter/key",
		}},
		{"/app/*", versions, []string{"default: ssm:GetParametersByPath " + here + "/app"}},
		{"/app/*", locked, []string{get + here + "/app/*"}},
		{"/*", locked, []string{get + here + "/*"}},
		{"secret /app stage=x", locked, []string{
			getSecret + secrets + "/app-??????", "default: secretsmanager:DescribeSecret " + secrets + "/app-??????",
		}},
		{"secret app", versions, []string{"default: secretsmanager:DescribeSecret " + secrets + "app-??????"}},
		{"secret " + secretARN + "-a1B2c3", newest, []string{getSecret + secretARN + "-a1B2c3"}},
		{"secret " + secretARN, newest, []string{getSecret + secretARN, getSecret + secretARN + "-??????"}},
	} {
		reads := []krm.Read{{Request: paramstest.Request(t, c.request), Locked: c.use.locked}}
		policies, findings := ssm.Policies([]ssm.RenderReads{{Config: cfg, Reads: reads}},
			ssm.PolicyOptions{Account: "111111111111", ForLock: c.use.forLock})
		assert.Empty(t, findings)
		var got []string
		for identity, policy := range policies {
			for _, statement := range policy.Statement {
				for _, resource := range statement.Resource {
					got = append(got, identity+": "+statement.Action+" "+resource)
				}
			}
		}
		assert.ElementsMatch(t, c.want, got, c.request)
	}
}

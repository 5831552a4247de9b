package iam_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/store/iam"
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
	for _, c := range []struct {
		request string
		use     iam.Use
		want    []string
	}{
		{"key:live", iam.Newest, []string{get + here + "/key"}},
		{paramstest.ARNPrefix + "/key:3", iam.Newest, []string{get + paramstest.ARNPrefix + "/key"}},
		{"key?region=cn-north-1", iam.Newest, []string{get + "arn:aws-cn:ssm:cn-north-1:111111111111:parameter/key"}},
		{"a?region=us-gov-west-1", iam.Newest, []string{get + "arn:aws-us-gov:ssm:us-gov-west-1:111111111111:parameter/a"}},
		{"a?region=eusc-de-east-1", iam.Newest, []string{get + "arn:aws-eusc:ssm:eusc-de-east-1:111111111111:parameter/a"}},
		{"a?region=us-iso-east-1", iam.Newest, []string{get + "arn:aws-iso:ssm:us-iso-east-1:111111111111:parameter/a"}},
		{"a?region=us-isob-east-1", iam.Newest, []string{get + "arn:aws-iso-b:ssm:us-isob-east-1:111111111111:parameter/a"}},
		{"a?region=us-east-1", iam.Newest, []string{get + "arn:aws:ssm:us-east-1:111111111111:parameter/a"}},
		{"aws/service/ami", iam.Newest, []string{get + "arn:*:ssm:*::parameter/aws/service/ami"}},
		{"aws/reference/secretsmanager/db", iam.Newest, []string{
			getSecret + secrets + "db-??????", get + here + "/aws/reference/secretsmanager/db",
		}},
		{"key?profile=p&role_arn=" + role, iam.Newest, []string{
			"profile p: sts:AssumeRole " + role, "profile p: sts:TagSession " + role,
			role + ": ssm:GetParameters arn:aws-cn:ssm:*:222222222222:parameter/key",
		}},
		{"/app/*", iam.Versions, []string{"default: ssm:GetParametersByPath " + here + "/app"}},
		{"/app/*", iam.Locked, []string{get + here + "/app/*"}},
		{"/*", iam.Locked, []string{get + here + "/*"}},
		{"secret /app stage=x", iam.Locked, []string{
			getSecret + secrets + "/app-??????", "default: secretsmanager:DescribeSecret " + secrets + "/app-??????",
		}},
		{"secret app", iam.Versions, []string{"default: secretsmanager:DescribeSecret " + secrets + "app-??????"}},
		{"secret " + secretARN + "-a1B2c3", iam.Newest, []string{getSecret + secretARN + "-a1B2c3"}},
		{"secret " + secretARN, iam.Newest, []string{getSecret + secretARN, getSecret + secretARN + "-??????"}},
	} {
		grants := iam.Grants{Account: "111111111111"}
		grants.Allow(paramstest.Request(t, c.request), c.use)
		var got []string
		for identity, policy := range grants.Policies() {
			for _, statement := range policy.Statement {
				for _, resource := range statement.Resource {
					got = append(got, identity+": "+statement.Action+" "+resource)
				}
			}
		}
		assert.ElementsMatch(t, c.want, got, c.request)
	}
}

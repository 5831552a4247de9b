package ssm

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/store"
)

// batchSize is the most that GetParameters takes, and that a page holds.
const batchSize = 10

// batches packs names into calls. No call has one path twice, so that a reply
// can be matched by path alone, however the server spells ARNs and selectors.
func batches(names []store.Name) [][]store.Name {
	var packed [][]store.Name
	firstOpen, firstAllowed := 0, map[string]int{}
	for _, name := range names {
		i := max(firstOpen, firstAllowed[name.Path()])
		if i == len(packed) {
			packed = append(packed, nil)
		}
		packed[i] = append(packed[i], name)
		firstAllowed[name.Path()] = i + 1
		// No batch is fuller than one before it, so the full ones come first.
		if len(packed[i]) == batchSize {
			firstOpen = i + 1
		}
	}
	return packed
}

// readBatch reads names in one call. One bad name, or a policy without
// ssm:GetParameters, fails that whole call, and then each name gets its own.
func (c *client) readBatch(ctx context.Context, names []store.Name) map[query]store.Result {
	found, err := c.getParameters(ctx, names)
	results := make(map[query]store.Result, len(names))
	for _, name := range names {
		parameter, ok := found[name.Path()]
		var result store.Result
		switch {
		case ok:
			result.Parameters = []store.Parameter{parameter}
		case isAboutName(err):
			result = c.readAlone(ctx, name, err, len(names) > 1)
		case err != nil:
			result.Err = c.explain(ctx, err, reading(name))
		case name.Owner() != "":
			result = c.confirmMissing(ctx, name)
		default:
			result.Err = c.notFound(name)
		}
		results[query{name: name}] = result
	}
	return results
}

// readAlone reads a name whose batch failed. If the batch had other names, the
// policy may yet allow ssm:GetParameters on this one.
func (c *client) readAlone(ctx context.Context, name store.Name, batchErr error, hadCompany bool) store.Result {
	parameter, err := c.getParameter(ctx, name)
	switch {
	case err == nil:
		return store.Result{Parameters: []store.Parameter{parameter}}
	case isDenial(err) && !isAboutKey(err) && hadCompany:
		return c.readBatch(ctx, []store.Name{name})[query{name: name}]
	case isDenial(err) && !isAboutKey(err):
		err = batchErr // which may say more, if only ssm:GetParameters is allowed
	case strings.HasSuffix(errorCode(err), "NotFound"):
		return store.Result{Err: c.notFound(name)}
	}
	return store.Result{Err: c.explain(ctx, err, reading(name))}
}

// confirmMissing asks again for an ARN: emulators know ARNs only in GetParameter.
func (c *client) confirmMissing(ctx context.Context, name store.Name) store.Result {
	if parameter, err := c.getParameter(ctx, name); err == nil {
		return store.Result{Parameters: []store.Parameter{parameter}}
	}
	return store.Result{Err: c.notFound(name)}
}

func (c *client) getParameters(ctx context.Context, names []store.Name) (map[string]store.Parameter, error) {
	input := &ssm.GetParametersInput{WithDecryption: aws.Bool(true)}
	for _, name := range names {
		input.Names = append(input.Names, name.String())
	}
	output, err := call(ctx, c, c.ssm.GetParameters, input)
	if err != nil {
		return nil, err
	}
	return byPath(output.Parameters)
}

func (c *client) getParameter(ctx context.Context, name store.Name) (store.Parameter, error) {
	output, err := call(ctx, c, c.ssm.GetParameter, &ssm.GetParameterInput{Name: aws.String(name.String()), WithDecryption: aws.Bool(true)})
	if err != nil {
		return store.Parameter{}, err
	}
	return fromReply(output.Parameter)
}

func (c *client) readDirectory(ctx context.Context, path store.Name) store.Result {
	input := ssm.GetParametersByPathInput{Path: aws.String(path.String()), Recursive: aws.Bool(true), WithDecryption: aws.Bool(true)}
	found := map[string]store.Parameter{}
	// A page can be empty and yet not the last.
	for more := true; more; more = aws.ToString(input.NextToken) != "" {
		output, err := call(ctx, c, c.ssm.GetParametersByPath, &input)
		var page map[string]store.Parameter
		if err == nil {
			page, err = byPath(output.Parameters)
		}
		if err != nil {
			return store.Result{Err: c.explain(ctx, err, operation{"path " + path.String(), "ssm:GetParametersByPath", "kms:Decrypt"})}
		}
		maps.Copy(found, page)
		input.NextToken = output.NextToken
	}
	maps.DeleteFunc(found, func(under string, _ store.Parameter) bool { return !path.Holds(under) })
	if len(found) == 0 {
		return store.Result{Err: fmt.Errorf("no parameter lies under %s in %s; check the path, the region and the account", path, c.access.Region)}
	}
	return store.Directory(found)
}

func byPath(replies []types.Parameter) (map[string]store.Parameter, error) {
	found := make(map[string]store.Parameter, len(replies))
	for _, reply := range replies {
		parameter, err := fromReply(&reply)
		if err != nil {
			return nil, err
		}
		found[parameter.Path] = parameter
	}
	return found, nil
}

func fromReply(reply *types.Parameter) (store.Parameter, error) {
	if reply == nil || reply.Value == nil {
		return store.Parameter{}, errBadReply
	}
	name, err := store.ParseName(aws.ToString(reply.Name))
	if err != nil {
		return store.Parameter{}, errBadReply
	}
	return store.Parameter{Path: name.Path(), Secure: reply.Type == types.ParameterTypeSecureString, Value: secret.New(*reply.Value)}, nil
}

func reading(name store.Name) operation {
	return operation{"parameter " + name.String(), "ssm:GetParameters (or ssm:GetParameter)", "kms:Decrypt"}
}

func (c *client) notFound(name store.Name) error {
	return fmt.Errorf("parameter %s does not exist in %s; check the name, the region and the account", name, c.access.Region)
}

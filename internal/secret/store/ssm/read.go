package ssm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/secret/store"
)

// batchSize is the most that GetParameters takes, and that a page holds.
const batchSize = 10

// batches packs queries into calls. No call has one path twice, so that a reply
// can be matched by path alone, however the server spells ARNs and selectors.
func batches(queries []query) [][]query {
	var full, open [][]query
	for _, q := range queries {
		clashes := func(other query) bool { return other.client != q.client || other.name.Path() == q.name.Path() }
		i := slices.IndexFunc(open, func(batch []query) bool { return !slices.ContainsFunc(batch, clashes) })
		switch {
		case q.directory:
			full = append(full, []query{q})
		case i < 0:
			open = append(open, []query{q})
		case len(open[i]) < batchSize-1:
			open[i] = append(open[i], q)
		default:
			full = append(full, append(open[i], q))
			open = slices.Delete(open, i, i+1)
		}
	}
	return append(full, open...)
}

// read returns a result for each query of a batch. One bad name, or a policy without
// ssm:GetParameters, fails the whole call, and then each name gets a call of its own.
func (c *client) read(ctx context.Context, batch []query) []store.Result {
	if batch[0].directory {
		return []store.Result{c.readDirectory(ctx, batch[0].name)}
	}
	found, err := c.getParameters(ctx, batch)
	results := make([]store.Result, len(batch))
	for i, q := range batch {
		switch parameter, ok := found[q.name.Path()]; {
		case ok:
			results[i].Parameters = []store.Parameter{parameter}
		case isAboutName(err), err == nil && q.name.Owner() != "": // emulators know ARNs only in GetParameter
			results[i] = c.readAlone(ctx, q, err, len(batch) > 1)
		case err != nil:
			results[i].Err = c.explain(ctx, err, reading(q.name))
		default:
			results[i].Err = c.notFound(q.name)
		}
	}
	return results
}

// readAlone reads a name that its batch did not yield. If the batch had other names,
// the policy may yet allow ssm:GetParameters on this one.
func (c *client) readAlone(ctx context.Context, q query, batchErr error, hadCompany bool) store.Result {
	parameter, err := c.getParameter(ctx, q.name)
	switch denied := isDenial(err) && !isAboutKey(err); {
	case err == nil:
		return store.Result{Parameters: []store.Parameter{parameter}}
	case strings.HasSuffix(errorCode(err), "NotFound"), denied && batchErr == nil:
		return store.Result{Err: c.notFound(q.name)}
	case denied && hadCompany:
		return c.read(ctx, []query{q})[0]
	case denied:
		err = batchErr // which may say more, if only ssm:GetParameters is allowed
	}
	return store.Result{Err: c.explain(ctx, err, reading(q.name))}
}

func (c *client) getParameters(ctx context.Context, batch []query) (map[string]store.Parameter, error) {
	input := &ssm.GetParametersInput{WithDecryption: aws.Bool(true)}
	for _, q := range batch {
		input.Names = append(input.Names, q.name.String())
	}
	output, err := call(ctx, c, c.ssm.GetParameters, input)
	if err != nil {
		return nil, err
	}
	return byPath(output.Parameters)
}

func (c *client) getParameter(ctx context.Context, name store.Name) (store.Parameter, error) {
	input := &ssm.GetParameterInput{Name: aws.String(name.String()), WithDecryption: aws.Bool(true)}
	output, err := call(ctx, c, c.ssm.GetParameter, input)
	if err != nil {
		return store.Parameter{}, err
	}
	return fromReply(output.Parameter)
}

func (c *client) readDirectory(ctx context.Context, path store.Name) store.Result {
	found, err := c.getByPath(ctx, path.String())
	var result store.Result
	for _, under := range slices.Sorted(maps.Keys(found)) {
		if path.Holds(under) {
			result.Parameters = append(result.Parameters, found[under])
		}
	}
	if err != nil {
		result.Err = c.explain(ctx, err, operation{"path " + path.String(), "ssm:GetParametersByPath", "kms:Decrypt"})
	} else if result.Parameters == nil {
		result.Err = fmt.Errorf("no parameter lies under %s in %s; check the path, the region and the account",
			path, c.Region)
	}
	return result
}

func (c *client) getByPath(ctx context.Context, path string) (map[string]store.Parameter, error) {
	input := ssm.GetParametersByPathInput{Path: &path, Recursive: aws.Bool(true), WithDecryption: aws.Bool(true)}
	var replies []types.Parameter
	// A page can be empty and yet not the last.
	for more := true; more; more = aws.ToString(input.NextToken) != "" {
		output, err := call(ctx, c, c.ssm.GetParametersByPath, &input)
		if err != nil {
			return nil, err
		}
		replies, input.NextToken = append(replies, output.Parameters...), output.NextToken
	}
	return byPath(replies)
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
	secure := reply.Type == types.ParameterTypeSecureString
	return store.Parameter{Path: name.Path(), Secure: secure, Value: secret.New(*reply.Value)}, nil
}

func reading(name store.Name) operation {
	return operation{"parameter " + name.String(), "ssm:GetParameters (or ssm:GetParameter)", "kms:Decrypt"}
}

func (c *client) notFound(name store.Name) error {
	return fmt.Errorf("parameter %s does not exist in %s; check the name, the region and the account", name, c.Region)
}

package awsstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/store"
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
		case q.directory, q.name.IsSecret():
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

// read returns a result for each query of a batch.
func (c *client) read(ctx context.Context, batch []query) []store.Result {
	switch first := batch[0]; {
	case first.directory:
		return []store.Result{c.readDirectory(ctx, first.name)}
	case first.name.IsSecret():
		return []store.Result{c.readSecret(ctx, first.name)}
	}
	results := c.readBatch(ctx, batch)
	c.findMissingVersions(ctx, batch, results)
	return results
}

// findMissingVersions corrects the results that call a parameter missing when only its version or
// label is. Parameter Store answers both alike, so this asks again, for the bare names.
func (c *client) findMissingVersions(ctx context.Context, batch []query, results []store.Result) {
	var places []int
	var bare []query
	for i, q := range batch {
		if q.name.Selector() != "" && errors.Is(results[i].Err, store.ErrMissing) {
			places, bare = append(places, i), append(bare, query{client: c, name: q.name.Unversioned()})
		}
	}
	if bare == nil {
		return
	}
	for i, result := range c.readBatch(ctx, bare) {
		results[places[i]].Err = cmp.Or(result.Err, c.noVersion(batch[places[i]].name))
	}
}

// readBatch reads parameters in one call. One bad name, or a policy without
// ssm:GetParameters, fails the whole call, and then each name gets a call of its own.
func (c *client) readBatch(ctx context.Context, batch []query) []store.Result {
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
		return c.readBatch(ctx, []query{q})[0]
	case denied:
		err = batchErr // which may say more, if only ssm:GetParameters is allowed
	}
	return store.Result{Err: c.explain(ctx, err, reading(q.name))}
}

func (c *client) getParameters(ctx context.Context, batch []query) (map[string]store.Parameter, error) {
	input := &ssm.GetParametersInput{WithDecryption: aws.Bool(!c.versionsOnly)}
	for _, q := range batch {
		input.Names = append(input.Names, q.name.String())
	}
	output, err := call(ctx, c, c.ssm.GetParameters, input)
	if err != nil {
		return nil, err
	}
	return c.byPath(output.Parameters)
}

func (c *client) getParameter(ctx context.Context, name store.Name) (store.Parameter, error) {
	input := &ssm.GetParameterInput{Name: aws.String(name.String()), WithDecryption: aws.Bool(!c.versionsOnly)}
	output, err := call(ctx, c, c.ssm.GetParameter, input)
	if err != nil {
		return store.Parameter{}, err
	}
	return c.fromReply(output.Parameter)
}

func (c *client) readDirectory(ctx context.Context, path store.Name) store.Result {
	found, err := c.getByPath(ctx, path.String())
	if isDenial(err) && !isAboutKey(err) && path.String() != path.AsParent() {
		// IAM checks the path as it is sent, and a policy on PATH/* allows it only with the final slash.
		found, err = c.getByPath(ctx, path.AsParent())
	}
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
	input := ssm.GetParametersByPathInput{
		Path: &path, Recursive: aws.Bool(true), WithDecryption: aws.Bool(!c.versionsOnly),
	}
	var replies []types.Parameter
	// A page can be empty and yet not the last.
	for more := true; more; more = aws.ToString(input.NextToken) != "" {
		output, err := call(ctx, c, c.ssm.GetParametersByPath, &input)
		if err != nil {
			return nil, err
		}
		replies, input.NextToken = append(replies, output.Parameters...), output.NextToken
	}
	return c.byPath(replies)
}

func (c *client) byPath(replies []types.Parameter) (map[string]store.Parameter, error) {
	found := make(map[string]store.Parameter, len(replies))
	for _, reply := range replies {
		parameter, err := c.fromReply(&reply)
		if err != nil {
			return nil, err
		}
		found[parameter.Path] = parameter
	}
	return found, nil
}

func (c *client) fromReply(reply *types.Parameter) (store.Parameter, error) {
	if reply == nil || reply.Value == nil {
		return store.Parameter{}, errBadReply
	}
	name, err := store.ParseName(aws.ToString(reply.Name))
	if err != nil {
		return store.Parameter{}, errBadReply
	}
	found := store.Parameter{Path: name.Path(), Type: store.Type(reply.Type)}
	found.Version, found.Modified = strconv.FormatInt(reply.Version, 10), aws.ToTime(reply.LastModifiedDate)
	if !c.versionsOnly {
		found.Value = secret.New(*reply.Value)
	}
	return found, nil
}

func reading(name store.Name) operation {
	return operation{name.Describe(), "ssm:GetParameters (or ssm:GetParameter)", "kms:Decrypt"}
}

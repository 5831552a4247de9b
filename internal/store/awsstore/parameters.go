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
func batches(queries []query) (all [][]query) {
	// open has the places in all of each destination's batches that have room.
	open := map[destination][]int{}
	for _, q := range queries {
		if q.directory || q.name.IsSecret() {
			all = append(all, []query{q})
			continue
		}
		samePath := func(other query) bool { return other.name.Path() == q.name.Path() }
		places := open[q.to]
		i := slices.IndexFunc(places, func(place int) bool { return !slices.ContainsFunc(all[place], samePath) })
		if i < 0 {
			i, places, all = len(places), append(places, len(all)), append(all, nil)
		}
		all[places[i]] = append(all[places[i]], q)
		if len(all[places[i]]) == batchSize {
			places = slices.Delete(places, i, i+1)
		}
		open[q.to] = places
	}
	return all
}

func (c *client) read(ctx context.Context, batch []query) []store.Result {
	first := batch[0]
	switch {
	case first.directory:
		return []store.Result{c.readDirectory(ctx, first.name)}
	case first.lockedStage != "":
		return []store.Result{c.readLockedSecret(ctx, first.name, first.lockedStage)}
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
			places, bare = append(places, i), append(bare, query{to: q.to, name: q.name.Unversioned()})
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
		parameter, ok := found[q.name.Path()]
		switch {
		case ok:
			results[i].Parameters = []store.Parameter{parameter}
		case isAboutName(err):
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
func (c *client) readAlone(ctx context.Context, q query, batchErr error, wasBatched bool) store.Result {
	parameter, err := c.getParameter(ctx, q.name)
	denied := isDenial(err) && !isAboutKey(err)
	switch {
	case err == nil:
		return store.Result{Parameters: []store.Parameter{parameter}}
	case strings.HasSuffix(errorCode(err), "NotFound"):
		return store.Result{Err: c.notFound(q.name)}
	case denied && wasBatched:
		return c.readBatch(ctx, []query{q})[0]
	case denied:
		err = batchErr // which may say more, if only ssm:GetParameters is allowed
	}
	return store.Result{Err: c.explain(ctx, err, reading(q.name))}
}

// getParameters leaves out only the names that AWS calls invalid.
func (c *client) getParameters(ctx context.Context, batch []query) (map[string]store.Parameter, error) {
	input := &ssm.GetParametersInput{WithDecryption: aws.Bool(!c.versionsOnly)}
	for _, q := range batch {
		input.Names = append(input.Names, q.name.String())
	}
	output, err := c.ssm.GetParameters(ctx, input)
	if err != nil {
		return nil, err
	}
	found, err := c.byPath(output.Parameters)
	for _, q := range batch {
		_, present := found[q.name.Path()]
		invalid := slices.ContainsFunc(output.InvalidParameters, func(text string) bool {
			name, err := store.ParseName(text)
			return err == nil && name.Path() == q.name.Path()
		})
		if !present && !invalid {
			return nil, errBadReply
		}
	}
	return found, err
}

func (c *client) getParameter(ctx context.Context, name store.Name) (store.Parameter, error) {
	input := &ssm.GetParameterInput{Name: aws.String(name.String()), WithDecryption: aws.Bool(!c.versionsOnly)}
	output, err := c.ssm.GetParameter(ctx, input)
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
		output, err := c.ssm.GetParametersByPath(ctx, &input)
		if err != nil {
			return nil, err
		}
		if output.Parameters == nil { // even an empty page has the list
			return nil, errBadReply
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

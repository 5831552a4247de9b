package awsstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/internal/secret"
	"github.com/precast-krm/precast/internal/store"
)

// batchSize is the most that GetParameters takes, and that a page holds.
const batchSize = 10

// batches packs jobs into calls. No call has one path twice, so that a reply
// can be matched by path alone, however the server spells ARNs and selectors.
func batches(jobs []*job) (all [][]*job) {
	// The first job for each path is in a destination's round 0, the second in its round 1, and so on.
	type round struct {
		to     destination
		number int
	}
	rounds, seen := map[round][]*job{}, map[query]int{}
	for _, j := range jobs {
		if j.directory || j.name.IsSecret() {
			all = append(all, []*job{j})
			continue
		}
		path := query{to: j.to, name: j.name.Plain()}
		r := round{j.to, seen[path]}
		rounds[r] = append(rounds[r], j)
		seen[path]++
	}
	for _, members := range rounds {
		all = slices.AppendSeq(all, slices.Chunk(members, batchSize))
	}
	return all
}

// readParameters reads a batch in one call. One bad name, or a policy without
// ssm:GetParameters, fails the whole call, and then each name gets a call of its own.
func (c *client) readParameters(ctx context.Context, batch []*job) {
	together, batchErr := c.getParameters(ctx, batch)
	for _, j := range batch {
		found, err := together, batchErr
		if isAboutName(batchErr) {
			found, err = c.getParameter(ctx, j.name)
		}
		// The policy may yet allow ssm:GetParameters on this name.
		if isDenial(err) && len(batch) > 1 {
			found, err = c.getParameters(ctx, []*job{j})
		} else if isDenial(err) {
			err = batchErr
		}
		parameter, exists := found[j.name.Path()]
		switch {
		case err != nil:
			j.Err = c.explain(ctx, err, operation{j.name.Describe(), "ssm:GetParameters (or ssm:GetParameter)", "kms:Decrypt"})
		case exists:
			j.Parameters = []store.Parameter{parameter}
		case j.name.Selector() != "": // Parameter Store answers alike for a missing parameter and a missing version
			j.Err = c.noVersion(j.name)
		default:
			j.Err = c.notFound(j.name)
		}
	}
}

// getParameters leaves out only the names that AWS calls invalid.
func (c *client) getParameters(ctx context.Context, batch []*job) (map[string]store.Parameter, error) {
	input := &ssm.GetParametersInput{WithDecryption: aws.Bool(!c.versionsOnly)}
	for _, j := range batch {
		input.Names = append(input.Names, j.name.String())
	}
	output, err := c.ssm.GetParameters(ctx, input)
	if err != nil {
		return nil, err
	}
	found, err := c.byPath(output.Parameters...)
	for _, j := range batch {
		_, present := found[j.name.Path()]
		invalid := slices.ContainsFunc(output.InvalidParameters, func(text string) bool {
			name, err := store.ParseName(text)
			return err == nil && name.Path() == j.name.Path()
		})
		if !present && !invalid {
			return nil, errBadReply
		}
	}
	return found, err
}

// getParameter is getParameters for one name, under the other action.
func (c *client) getParameter(ctx context.Context, name store.Name) (map[string]store.Parameter, error) {
	input := &ssm.GetParameterInput{Name: aws.String(name.String()), WithDecryption: aws.Bool(!c.versionsOnly)}
	output, err := c.ssm.GetParameter(ctx, input)
	if strings.HasSuffix(errorCode(err), "NotFound") {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	found, err := c.byPath(ptr.Deref(output.Parameter, types.Parameter{}))
	if _, present := found[name.Path()]; !present {
		return nil, errBadReply
	}
	return found, err
}

func (c *client) readDirectory(ctx context.Context, path store.Name) store.Result {
	found, err := c.getByPath(ctx, path.String())
	if isDenial(err) && path.String() != path.AsParent() {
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
	return c.byPath(replies...)
}

func (c *client) byPath(replies ...types.Parameter) (map[string]store.Parameter, error) {
	found := make(map[string]store.Parameter, len(replies))
	for _, reply := range replies {
		name, err := store.ParseName(aws.ToString(reply.Name))
		if err != nil || reply.Value == nil {
			return nil, errBadReply
		}
		p := store.Parameter{Path: name.Path(), Type: store.Type(reply.Type)}
		p.Version, p.Modified = strconv.FormatInt(reply.Version, 10), aws.ToTime(reply.LastModifiedDate)
		if !c.versionsOnly {
			p.Value = secret.New(*reply.Value)
		}
		found[p.Path] = p
	}
	return found, nil
}

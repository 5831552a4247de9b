//go:build e2e

package e2e

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/precast-krm/precast/e2e/harness"
)

// runner stands in for GitHub's. It runs shell steps and precast's own action, and skips other actions.
type runner struct {
	workspace, temp folder
	env             []string
	// tools, unless empty, is a folder of programs that come first on the PATH.
	tools string
	// context has the value of each name in an expression, such as github.event_name.
	context map[string]string
}

type step struct {
	If, Run, Uses    string
	With, Env        map[string]string
	WorkingDirectory string `json:"working-directory"`
}

func newRunner(t *testing.T, workspace folder, context map[string]string) *runner {
	t.Helper()
	r := &runner{workspace: workspace, temp: folder(t.TempDir()), context: context}
	r.env = slices.Concat(harness.GitEnv, []string{"RUNNER_TEMP=" + string(r.temp)})
	for _, name := range []string{"GITHUB_PATH", "GITHUB_ENV", "GITHUB_STEP_SUMMARY", "GITHUB_EVENT_PATH"} {
		r.temp.write(t, name, "")
		r.env = append(r.env, name+"="+r.temp.path(name))
	}
	return r
}

func (r *runner) summary(t *testing.T) string {
	t.Helper()
	return r.temp.read(t, "GITHUB_STEP_SUMMARY")
}

// runWorkflow runs each job of a workflow in the workspace, and requires that it passes.
func (r *runner) runWorkflow(t *testing.T, file string) {
	t.Helper()
	var workflow struct {
		Jobs map[string]struct {
			If    string
			Env   map[string]string
			Steps []step
		}
	}
	r.workspace.decode(t, file, &workflow)
	for name, job := range workflow.Jobs {
		if r.holds(t, job.If) {
			result := r.with(t, job.Env).runSteps(t, job.Steps)
			require.Zero(t, result.ExitCode, "job %s:\n%s%s", name, result.Stdout, result.Stderr)
		}
	}
}

// runAction runs action.yml.
func (r *runner) runAction(t *testing.T, inputs map[string]string) harness.Result {
	t.Helper()
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct{ Steps []step }
	}
	folder(harness.RepoPath()).decode(t, "action.yml", &action)
	inner := r.with(t, map[string]string{"GITHUB_ACTION_PATH": harness.RepoPath()})
	for name, input := range action.Inputs {
		inner.context["inputs."+name] = r.expand(t, input.Default)
	}
	for name, value := range inputs {
		require.Contains(t, action.Inputs, name)
		inner.context["inputs."+name] = r.expand(t, value)
	}
	return inner.runSteps(t, action.Runs.Steps)
}

// runSteps returns the result of the first step that fails, or else of the last.
func (r *runner) runSteps(t *testing.T, steps []step) (result harness.Result) {
	t.Helper()
	for _, s := range steps {
		switch {
		case result.ExitCode != 0 || !r.holds(t, s.If):
		case strings.HasPrefix(s.Uses, "precast-krm/precast@"):
			result = r.runAction(t, s.With)
		case s.Run != "":
			result = r.with(t, s.Env).shell(t, s.Run, r.expand(t, s.WorkingDirectory))
		}
	}
	return result
}

func (r *runner) shell(t *testing.T, script, dir string) harness.Result {
	t.Helper()
	path := append(strings.Fields(r.temp.read(t, "GITHUB_PATH")), cmp.Or(r.tools, string(r.temp)))
	exported := r.temp.read(t, "GITHUB_ENV") + harness.PathWith(strings.Join(path, ":"))
	return harness.Command{
		Dir:  r.workspace.path(dir),
		Env:  slices.Concat(r.env, strings.Split(exported, "\n")),
		Args: []string{"bash", "-e", "-c", script},
	}.Run(t)
}

// with returns a copy that has more variables.
func (r *runner) with(t *testing.T, env map[string]string) *runner {
	t.Helper()
	inner := *r
	inner.env, inner.context = slices.Clone(r.env), maps.Clone(r.context)
	for name, value := range env {
		inner.env = append(inner.env, name+"="+r.expand(t, value))
	}
	return &inner
}

var (
	expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)
	choice     = regexp.MustCompile(`^(.*) && (.*) \|\| (.*)$`)
	comparison = regexp.MustCompile(`^(\S+) ([=!])= (\S+)$`)
)

func (r *runner) expand(t *testing.T, text string) string {
	t.Helper()
	return expression.ReplaceAllStringFunc(text, func(found string) string {
		return r.evaluate(t, expression.FindStringSubmatch(found)[1])
	})
}

func (r *runner) holds(t *testing.T, condition string) bool {
	t.Helper()
	return condition == "" || r.evaluate(t, condition) == "true"
}

// evaluate knows names, quoted text, one comparison, and CONDITION && ONE || OTHER. All else fails the test.
func (r *runner) evaluate(t *testing.T, text string) string {
	t.Helper()
	if parts := choice.FindStringSubmatch(text); parts != nil {
		if r.holds(t, parts[1]) {
			return r.evaluate(t, parts[2])
		}
		return r.evaluate(t, parts[3])
	}
	if parts := comparison.FindStringSubmatch(text); parts != nil {
		equal := r.evaluate(t, parts[1]) == r.evaluate(t, parts[3])
		return strconv.FormatBool(equal == (parts[2] == "="))
	}
	if strings.HasPrefix(text, "'") {
		return strings.Trim(text, "'")
	}
	require.Contains(t, r.context, text)
	return r.context[text]
}

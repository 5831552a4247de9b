package service_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/internal/testing/oniontest"
)

func TestExtraConfigIsVerbatimAndLast(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"HiddenServiceMaxStreams 40\n",
		"  # HiddenServiceDir /x\n\n+HiddenServicePort 22 ssh:22  \n",
		"ContactInfo a \\\nHiddenServiceDir is part of the value\n",
		"HiddenServiceDirGroupReadable 0\nUseBridges 0\n",
	} {
		torrc := oniontest.ConfigOf(t, oniontest.RenderSpec(t, oniontest.ExtraConfig(text)))["torrc"]
		assert.True(t, strings.HasSuffix(torrc, "\nHiddenServicePort 80 web:8080\n"+text), torrc)
	}
}

func TestExtraConfigReplacesDefaults(t *testing.T) {
	t.Parallel()
	torrc := oniontest.ConfigOf(t, oniontest.RenderSpec(t,
		oniontest.ExtraConfig("socksport 9050\nMetricsPortPolicy accept 10.0.0.0/8")))["torrc"]
	assert.NotContains(t, torrc, "SocksPort 0")
	assert.NotContains(t, torrc, "127.0.0.1")
	assert.Contains(t, torrc, "MetricsPort 0.0.0.0:9035\n")
}

func TestRefusedExtraConfig(t *testing.T) {
	t.Parallel()
	for text, message := range map[string]string{
		"HiddenServiceDir /x":                            "line 1: HiddenServiceDir would start a second service",
		"\n# a \\\n\t+hiddenserviceD\t/x":                "line 3: HiddenServiceDir",
		"ContactInfo a \\\n# b\nc\nHiddenServiceDir\\\n": "line 4: HiddenServiceDir",
		"%include /etc/tor/more":                         "%include would add options",
		"+%include /etc/tor/more":                        "%include would add options",
		"/HiddenServicePort":                             "forget the whole service",
		"HiddenServiceAuthorizeClient stealth a":         "use spec.authorizedClients",
		"HiddenServiceVersion 2":                         "is already set",
		"RunAsDaemon 1":                                  "would end the container",
		"User tor":                                       "set runAsUser",
		"Log\x00":                                        "control character",
	} {
		t.Run(message,
			func(t *testing.T) {
				oniontest.AssertOnly(t, oniontest.RenderWeb(t,
					oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule, oniontest.ExtraConfig(text))), "error", message)
			})
	}
}

func TestTorrcMustFitAConfigMap(t *testing.T) {
	t.Parallel()
	comment := func(size int) string { return oniontest.ExtraConfig("#" + strings.Repeat("x", size)) }
	used := 0
	for _, text := range oniontest.ConfigOf(t, oniontest.RenderSpec(t, comment(0))) {
		used += len(text)
	}
	oniontest.RenderSpec(t, comment(1<<20-used))
	result := oniontest.RenderWeb(t,
		oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule, comment(1<<20-used+1)))
	oniontest.AssertOnly(t, result, "error", "would not fit a ConfigMap (1 MiB)")
}

func TestEveryChangeToTorRollsThePod(t *testing.T) {
	t.Parallel()
	before := oniontest.DeploymentOf(t, oniontest.RenderSpec(t)).Spec.Template
	for _, spec := range []string{
		oniontest.ExtraConfig("HiddenServiceMaxStreams 1"), "serviceMonitor: true",
		"masterOnionAddress: " + string(oniontest.OtherKey.Address()),
	} {
		assert.NotEqual(t, before, oniontest.DeploymentOf(t,
			oniontest.RenderWeb(t, oniontest.Site(oniontest.Pin+oniontest.Public, oniontest.OneRule, spec))).Spec.Template, spec)
	}
	assert.NotEqual(t, before, oniontest.DeploymentOf(t,
		oniontest.RenderWeb(t, oniontest.Site(oniontest.Pin, oniontest.OneRule, oniontest.ListsAlice))).Spec.Template)
}

func TestMetricsAnswerOtherPodsOnlyOnRequest(t *testing.T) {
	t.Parallel()
	const own = "MetricsPortPolicy accept 10.1.0.0/16"
	for spec, want := range map[string]string{
		"version: 3":               "MetricsPortPolicy accept 127.0.0.1",
		"serviceMonitor: true":     "MetricsPortPolicy accept 0.0.0.0/0",
		oniontest.ExtraConfig(own): own,
		oniontest.ExtraConfig(own) + "\n  serviceMonitor: true": own,
	} {
		result := oniontest.RenderSpec(t, spec)
		policies := regexp.MustCompile("MetricsPortPolicy.*").FindAllString(oniontest.ConfigOf(t, result)["torrc"], -1)
		assert.Equal(t, []string{want}, policies)
		assert.NotNil(t, result.Find("Service", "site-tor-metrics-svc"))
	}
}

func TestScriptsHoldNothingThatFluxWouldSubstitute(t *testing.T) {
	t.Parallel()
	for name, last := range map[string]string{"start.sh": "exec ", "backends.sh": "esac"} {
		script := oniontest.ConfigOf(t, oniontest.RenderSpec(t))[name]
		assert.Contains(t, script, last)
		assert.NotContains(t, script, "${")
		assert.NotContains(t, script, "$$")
	}
}

func TestQueuesGetHalfOfTheMemoryLimit(t *testing.T) {
	t.Parallel()
	limit := func(memory string) string { return "resources: {limits: {memory: " + memory + "}}" }
	for spec, want := range map[string][]string{
		"version: 3":                                 {"MaxMemInQueues 256 MB"},
		"template: {" + limit("1Gi") + "}":           {"MaxMemInQueues 512 MB"},
		"template: {" + limit("1Ti") + "}":           {"MaxMemInQueues 8192 MB"},
		oniontest.TorTemplate(limit("200M")):         {"MaxMemInQueues 95 MB"},
		oniontest.PodTemplate(limit("2Gi")):          {"MaxMemInQueues 1024 MB"},
		"template: {resources: {limits: {cpu: 1}}}":  nil,
		oniontest.ExtraConfig("maxmeminqueues 1 GB"): {"maxmeminqueues 1 GB"},
	} {
		torrc := oniontest.ConfigOf(t, oniontest.RenderSpec(t, spec))["torrc"]
		assert.Equal(t, want, regexp.MustCompile(`(?i)MaxMemInQueues.*`).FindAllString(torrc, -1), spec)
	}
}

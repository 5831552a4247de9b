package egress

import (
	_ "embed"
	"strings"
	"sync"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	egressv1 "github.com/precast-krm/precast/api/egress/v1"
	"github.com/precast-krm/precast/internal/yamltree"
)

const (
	configFile = "envoy.yaml"
	// defaultMaxConnections is Envoy's own limit on a cluster.
	defaultMaxConnections = 1024
	// In the config, any port takes more than the first, and any of its addresses more than the second.
	minPortSize, minEndpointSize = 900, 100
)

func (g *gateway) configMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: g.metadata(),
		Data:       map[string]string{configFile: g.config},
	}
}

// bootstrap is what the template of Envoy's config reads.
type bootstrap struct {
	egressv1.ExternalServiceSpec
	Name, ListenHost string
	Overrides        []string
	MaxConnections   uint32
	AdminPort        egressv1.Port
}

type socket struct {
	Host     string
	Number   int32
	Protocol corev1.Protocol
}

// writeConfig writes none that cannot fit, since that could take gigabytes.
func (g *gateway) writeConfig() {
	b := bootstrap{
		ExternalServiceSpec: g.ExternalServiceSpec, Name: g.name, ListenHost: "0.0.0.0", Overrides: g.overrides,
		MaxConnections: ptr.Deref(g.EnvoyClusterMaxConnections, defaultMaxConnections),
		AdminPort:      egressv1.Port{Port: g.adminPort()},
	}
	if g.settings.ListenIPv6 { // Envoy cannot start with this where the kernel has IPv6 off.
		b.ListenHost = "::"
	}
	var err error
	if len(g.Ports)*(minPortSize+minEndpointSize*len(g.overrides)) <= corev1.MaxSecretSize {
		g.config, err = execute(envoyTemplate(), b)
	}
	if err != nil {
		panic("egress: " + err.Error()) // the template takes all that check has let through
	}
	if g.config == "" || len(g.config) > corev1.MaxSecretSize {
		g.report.Errorf(portsPath, "the Envoy config would not fit a ConfigMap (1 MiB); "+
			"split the ports over several ExternalServices, or shorten ipOverride")
	}
}

//go:embed envoy.yaml.tmpl
var envoySource string

// The tests hold what this writes to Envoy's own schema, whose Go types would slow the start of every run.
var envoyTemplate = sync.OnceValue(func() *template.Template {
	t := template.New(configFile)
	return template.Must(t.Funcs(template.FuncMap{
		"include": func(name string, data any) (string, error) { return execute(t.Lookup(name), data) },
		"indent":  func(n int, text string) string { return strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", n)) },
		"socket":  func(host string, port egressv1.Port) socket { return socket{host, port.Port, port.Protocol} },
		"quote": func(text string) (string, error) {
			quoted, err := yamltree.Marshal(yamltree.NewString(text))
			return strings.TrimSpace(string(quoted)), err
		},
	}).Parse(envoySource))
})

func execute(t *template.Template, data any) (string, error) {
	var text strings.Builder
	err := t.Execute(&text, data)
	return text.String(), err
}

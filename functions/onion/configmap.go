package onion

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const scriptEntry = "start.sh"

//go:embed start.sh
var scriptSource string

// script leaves out the comments, since every service's ConfigMap repeats it.
var script = sync.OnceValue(func() string {
	var code strings.Builder
	for line := range strings.Lines(scriptSource) {
		if text := strings.TrimSpace(line); text != "" && text[0] != '#' {
			code.WriteString(line)
		}
	}
	return code.String()
})

// defaultOptions give way to the same option in extraConfig. tor would add the
// two up, and refuse a port beside "0".
var defaultOptions = []struct{ name, value string }{
	{"DataDirectory", dataDir + "/data"},
	{"Log", "notice stdout"},
	{"SocksPort", "0"},
	{"ControlPort", "0"},
	{"MetricsPort", fmt.Sprintf("0.0.0.0:%d", metricsPort)},
	{"MetricsPortPolicy", "accept 0.0.0.0/0"},
}

func (s *service) configMap() *corev1.ConfigMap {
	data := map[string]string{"torrc": s.torrc(), scriptEntry: script(), "args": strings.Join(s.scriptArgs(), " ")}
	if s.master != "" {
		data["ob_config"] = "MasterOnionAddress " + string(s.master) + "\n"
	}
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: s.childMeta(configSuffix),
		Data:       data,
	}
}

func (s *service) torrc() string {
	var torrc strings.Builder
	for _, o := range defaultOptions {
		if !s.setsOption(o.name) {
			fmt.Fprintln(&torrc, o.name, o.value)
		}
	}
	fmt.Fprintln(&torrc, "HiddenServiceDir", runDir+"/service")
	if s.master != "" {
		fmt.Fprintln(&torrc, "HiddenServiceOnionbalanceInstance 1")
	}
	fmt.Fprintln(&torrc, "HiddenServiceVersion 3")
	for _, r := range s.routes {
		fmt.Fprintln(&torrc, "HiddenServicePort", r.port.Number, r.backend.target())
	}
	if extra := s.Spec.ExtraConfig; extra != "" {
		fmt.Fprintln(&torrc, strings.TrimSuffix(extra, "\n"))
	}
	return torrc.String()
}

// hashOf changes whenever the ConfigMap's entries do.
func hashOf(configMap *corev1.ConfigMap) string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(configMap.Data)) {
		fmt.Fprintf(hash, "%s\x00%s\x00", name, configMap.Data[name])
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// Package tor expands a Tor into a daemon that serves no onion: a proxy for other pods, or a relay.
package tor

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/api/onion/v1alpha2"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

var specPath = field.NewPath("spec")

// References lists the fields of a Tor that name other objects.
func References() []krm.Reference {
	return append(torpod.References("spec/template/spec/", "spec/control/secretRef/name"),
		krm.Reference{Path: "spec/configMapKeyRef/name", GroupKind: krm.ConfigMapKind})
}

// Tor is the resource, with what it names looked up.
type Tor struct {
	v1alpha2.Tor
	torpod.Reader

	// listeners are in the order of tor-controller's Service.
	listeners []listener
	// policy is that of all client ports. It is empty if anyone may connect.
	policy    []string
	passwords []corev1.SecretKeySelector
	// These are the options of spec.config, of the further torrc files that are in the input, and of extraArgs.
	config, included, arguments []torpod.Option
	pod                         *torpod.Pod
}

// Expand checks a Tor, and returns its family.
func Expand(r torpod.Reader) torpod.Family {
	p := &Tor{Reader: r}
	r.Report.Decode(&p.Tor)
	p.pod = torpod.NewPod(r, p.Spec.Template, specPath.Child("template"), specPath.Child("config"))
	p.pod.ServiceMonitor, p.pod.Rollout.Replicas = p.Spec.ServiceMonitor, p.Spec.Replicas
	if ptr.Deref(p.Spec.Replicas, 1) < 0 {
		r.Report.Errorf(specPath.Child("replicas"), "the number of pods cannot be negative; use 0 or more")
	}
	p.readListeners()
	p.checkNameAndMetrics()
	p.allowLowPorts()
	p.readPasswords()
	p.startTor()
	p.readOptions()
	p.setTorrc()
	p.checkServer()
	p.noteOpenProxy()
	return p.pod.Family(p.Facts)
}

func (p *Tor) checkNameAndMetrics() {
	if p.listener(metricsPort) != nil {
		p.CheckName(api.OnionMetricsSuffix)
		return
	}
	p.CheckName(api.OnionServiceSuffix)
	if p.Spec.ServiceMonitor {
		p.Report.Errorf(specPath.Child("serviceMonitor"), "there are no metrics to monitor; set spec.metrics.enable")
	}
}

func (p *Tor) noteOpenProxy() {
	i := slices.IndexFunc(p.listeners, listener.isReachableProxy)
	if i >= 0 && p.policy == nil && !torpod.Sets(p.options(), "SocksPolicy") {
		p.Report.Notef(p.listeners[i].path, "every pod in the cluster may use this proxy to reach any host; "+
			`limit it with a NetworkPolicy or with policy, or set policy: ["accept *"] to say that this is meant`)
	}
}

// allowLowPorts lets tor open a port such as 53 without a capability. The
// restricted Pod Security level allows the setting, which holds for this pod alone.
func (p *Tor) allowLowPorts() {
	const sysctl, firstHighPort = "net.ipv4.ip_unprivileged_port_start", 1024
	if len(p.listeners) == 0 {
		return
	}
	pod := &p.pod.Template.Spec
	lowest := slices.MinFunc(p.listeners, func(a, b listener) int { return cmp.Compare(a.port, b.port) })
	context := cmp.Or(pod.SecurityContext.DeepCopy(), &corev1.PodSecurityContext{})
	switch {
	case lowest.port >= firstHighPort:
	case pod.HostNetwork:
		p.Report.Errorf(lowest.path.Child("port"), "on the host's network only root may open port %d; use %d or above",
			lowest.port, firstHighPort)
	case !slices.ContainsFunc(context.Sysctls, func(s corev1.Sysctl) bool { return s.Name == sysctl }):
		context.Sysctls = append(context.Sysctls, corev1.Sysctl{Name: sysctl, Value: strconv.Itoa(int(lowest.port))})
		pod.SecurityContext = context
	}
}

// readPasswords leaves a Secret that is not in the input to the start script.
func (p *Tor) readPasswords() {
	control, path := &p.Spec.Control, specPath.Child("control")
	if len(control.Secret) > 0 {
		p.Report.Errorf(path.Child("secret"), "anyone who can read this resource would have the passwords; "+
			"move them to a Secret, which may hold SSM references, and name it in spec.control.secretRef")
		return
	}
	if p.listener(controlPort) == nil {
		return
	}
	if len(control.SecretRef) == 0 {
		password := corev1.SecretKeySelector{Key: "control"} // where tor-controller put the one that it made
		password.Name = p.Name + api.OnionKeySecretSuffix
		p.addPassword(password, p.DefaultSecret(path.Child("secretRef").Index(0)), path)
	}
	for i, password := range control.SecretRef {
		at := path.Child("secretRef").Index(i)
		if password.Key == "" {
			p.Report.Errorf(at.Child("key"), "the entry that holds the password is required; name it")
		} else if p.CheckSecretReference(v1alpha2.SecretReference{Name: password.Name, Key: password.Key}, at) {
			p.addPassword(password, p.ResolveSecret(password.Name, at), at)
		}
	}
}

func (p *Tor) addPassword(password corev1.SecretKeySelector, found *seal.Secret, path *field.Path) {
	if found != nil {
		password.Name = found.ID.Name
		if !ptr.Deref(password.Optional, false) {
			p.RequireEntry(found, path, password.Key)
		}
		p.CheckCredential(found, path, checkPassword, password.Key)
	}
	p.passwords = append(p.passwords, password)
}

func checkPassword(text []byte) error {
	if strings.Trim(string(text), "\n") == "" {
		return errors.New("is empty, so anyone could control tor; put a password there")
	}
	return nil
}

// startTor gives the start script each password in a file that is named after its place in the list.
func (p *Tor) startTor() {
	var required []string
	var sources []corev1.VolumeProjection
	for i, password := range p.passwords {
		file := strconv.Itoa(i)
		sources = append(sources, torpod.Revocable(password.Name, corev1.KeyToPath{Key: password.Key, Path: file}))
		if !ptr.Deref(password.Optional, false) {
			required = append(required, file)
		}
	}
	p.pod.Tor.Project("tor-passwords", sources)
	p.pod.StartClient(required, p.Spec.ExtraArgs...)
}

package torpod

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/precast-krm/precast/internal/krm"
)

// nonRootID replaces the image's user, which has a name: the kubelet can check runAsNonRoot only against a number.
const nonRootID int64 = 65532

// Container is one of precast's. The template's container of the same name merges into it.
type Container struct {
	Name, Image   string
	Command, Args []string
	Ports         []corev1.ContainerPort
	// Volumes are for this container alone. One named "tor-key" or "key" is mounted at MountDir/key.
	Volumes []corev1.Volume
	// Ready and Live are the probes' commands. The template may set their timing.
	Ready, Live []string
	// Resources are the user's, from the template's field named ResourcesField.
	Resources      corev1.ResourceRequirements
	ResourcesField string
}

// Project gives the container a volume with entries of several objects, if there are any.
func (c *Container) Project(name string, sources []corev1.VolumeProjection) {
	if len(sources) > 0 {
		source := corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: sources}}
		c.Volumes = append(c.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	}
}

// Revocable projects entries of a Secret as optional ones, since the kubelet would keep them mounted
// after the Secret's deletion if they were required. It is the start script that insists on them.
func Revocable(secret string, items ...corev1.KeyToPath) corev1.VolumeProjection {
	name := corev1.LocalObjectReference{Name: secret}
	source := &corev1.SecretProjection{LocalObjectReference: name, Items: items, Optional: new(true)}
	return corev1.VolumeProjection{Secret: source}
}

// container fills in what the template's container of that name leaves out.
func (p *Pod) container(ours *Container) corev1.Container {
	c := corev1.Container{Name: ours.Name}
	for _, theirs := range p.Template.Spec.Containers {
		if theirs.Name == ours.Name {
			c = *theirs.DeepCopy()
		}
	}
	c.Image = cmp.Or(c.Image, ours.Image)
	c.Command, c.Args = ours.Command, ours.Args
	for _, port := range ours.Ports {
		clashes := func(p corev1.ContainerPort) bool { return p.Name == port.Name || p.ContainerPort == port.ContainerPort }
		if !slices.ContainsFunc(c.Ports, clashes) { // the Services go by number, so the template's entry will do
			c.Ports = append(c.Ports, port)
		}
	}
	mounts := []corev1.VolumeMount{
		readOnlyMount(configVolume), {Name: runVolume, MountPath: RunDir}, {Name: dataVolume, MountPath: DataDir},
	}
	for _, volume := range ours.Volumes {
		mounts = append(mounts, readOnlyMount(volume.Name))
	}
	c.VolumeMounts = append(mounts, c.VolumeMounts...)
	c.ReadinessProbe, c.LivenessProbe = probe(c.ReadinessProbe, ours.Ready), probe(c.LivenessProbe, ours.Live)
	if isSet(ours.Resources) {
		c.Resources = ours.Resources
	} else if !isSet(c.Resources) && p.Template.Spec.Resources == nil { // the defaults might exceed the pod's
		c.Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("50m"), "memory": resource.MustParse("128Mi")}
		c.Resources.Limits = corev1.ResourceList{"memory": resource.MustParse("512Mi")}
	}
	c.SecurityContext = cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
	restrict(c.SecurityContext, cmp.Or(p.Template.Spec.SecurityContext, &corev1.PodSecurityContext{}))
	// This puts a start script's reason for stopping into the pod's status.
	c.TerminationMessagePolicy = cmp.Or(c.TerminationMessagePolicy, corev1.TerminationMessageFallbackToLogsOnError)
	return c
}

func readOnlyMount(name string) corev1.VolumeMount {
	return corev1.VolumeMount{Name: name, MountPath: MountDir + "/" + strings.TrimPrefix(name, "tor-"), ReadOnly: true}
}

// probe keeps the timing of the template's probe, if it has one.
func probe(theirs *corev1.Probe, command []string) *corev1.Probe {
	merged := cmp.Or(theirs, &corev1.Probe{})
	merged.Exec = &corev1.ExecAction{Command: command}
	merged.TimeoutSeconds = cmp.Or(merged.TimeoutSeconds, 30) // a busy node can take many seconds just to start one
	return merged
}

func isSet(r corev1.ResourceRequirements) bool {
	return len(r.Requests)+len(r.Limits)+len(r.Claims) > 0
}

// restrict meets the restricted Pod Security level. It does so on the container,
// since a default on the pod would stop sidecars that run as root.
func restrict(c *corev1.SecurityContext, pod *corev1.PodSecurityContext) {
	c.RunAsNonRoot = cmp.Or(c.RunAsNonRoot, new(true))
	c.ReadOnlyRootFilesystem = cmp.Or(c.ReadOnlyRootFilesystem, new(true))
	c.AllowPrivilegeEscalation = cmp.Or(c.AllowPrivilegeEscalation, new(false))
	c.Capabilities = cmp.Or(c.Capabilities, &corev1.Capabilities{})
	if len(c.Capabilities.Drop) == 0 {
		c.Capabilities.Drop = []corev1.Capability{"ALL"}
	}
	if pod.RunAsUser == nil || *pod.RunAsUser == 0 {
		c.RunAsUser = cmp.Or(c.RunAsUser, new(nonRootID))
	}
	if pod.RunAsGroup == nil {
		c.RunAsGroup = cmp.Or(c.RunAsGroup, new(nonRootID))
	}
	if pod.SeccompProfile == nil && c.SeccompProfile == nil {
		c.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	}
}

// check reports a template that would clash with precast's part of the pod, or get around the start script.
// The rest of it is for the API server to judge.
func (p *Pod) check(report *krm.Report) {
	size := 0
	for _, text := range p.Files {
		size += len(text)
	}
	if size > corev1.MaxSecretSize {
		report.Errorf(p.OptionsPath, "the torrc would not fit a ConfigMap (1 MiB); use fewer options or rules")
	}
	p.checkMetadata(report, p.TemplatePath.Child("metadata"))
	for _, c := range p.Containers {
		report.CheckResources(p.TemplatePath.Child(c.ResourcesField), c.Resources)
	}
	pod, path := &p.Template.Spec, p.TemplatePath.Child("spec")
	account := p.parent.Name + accountSuffix
	if cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, account) != account {
		report.Warnf(path.Child("serviceAccountName"), "the pod always runs as %s; remove this field", account)
	}
	p.checkVolumes(report, path.Child("volumes"))
	p.checkContainers(report, path)
}

func (p *Pod) checkVolumes(report *krm.Report, path *field.Path) {
	for i, v := range p.Template.Spec.Volumes {
		at, claim := path.Index(i), v.PersistentVolumeClaim
		switch {
		case slices.ContainsFunc(p.volumes(), func(ours corev1.Volume) bool { return ours.Name == v.Name }):
			report.Errorf(at.Child("name"), "%s is one of precast's volumes; rename this one", v.Name)
		case v.Name != dataVolume:
		case claim == nil || claim.ClaimName == "" || claim.ReadOnly:
			report.Errorf(at, "%s holds tor's state; give it a persistentVolumeClaim that is not read-only, or rename it",
				dataVolume)
		case ptr.Deref(p.Rollout.Replicas, 1) > 1:
			report.Errorf(at, "only one tor can keep its state on a claim; run one replica, or remove this volume")
		}
	}
}

func (p *Pod) checkContainers(report *krm.Report, pod *field.Path) {
	for i, c := range p.Template.Spec.InitContainers {
		p.checkSidecar(report, pod.Child("initContainers").Index(i), &c)
	}
	merged := map[*Container]bool{}
	for i, c := range p.Template.Spec.Containers {
		path, ours := pod.Child("containers").Index(i), p.own(c.Name)
		if ours == nil || merged[ours] {
			p.checkSidecar(report, path, &c)
			continue
		}
		merged[ours] = true
		p.checkOverrides(report, path, &c, ours)
		report.CheckResources(path.Child("resources"), c.Resources)
		for i, mount := range c.VolumeMounts {
			checkMountPath(report, path.Child("volumeMounts").Index(i).Child("mountPath"), mount.MountPath)
		}
		for i, device := range c.VolumeDevices {
			checkMountPath(report, path.Child("volumeDevices").Index(i).Child("devicePath"), device.DevicePath)
		}
	}
}

func (p *Pod) checkSidecar(report *krm.Report, path *field.Path, c *corev1.Container) {
	if p.own(c.Name) != nil {
		report.Errorf(path.Child("name"), "another container is called %s; rename this one", c.Name)
	} else if c.Image == "" {
		report.Errorf(path.Child("image"), `an image is required; or, to change tor's container, name this one "tor"`)
	}
	for i, mount := range c.VolumeMounts {
		if mount.Name == runVolume && !mount.ReadOnly {
			report.Errorf(path.Child("volumeMounts").Index(i),
				"%s holds the keys that tor uses, after they were checked; set readOnly: true", runVolume)
		}
	}
}

func (p *Pod) checkMetadata(report *krm.Report, path *field.Path) {
	report.Invalid(metavalidation.ValidateLabels(p.Template.Metadata.Labels, path.Child("labels")))
	report.Invalid(apivalidation.ValidateAnnotations(p.Template.Metadata.Annotations, path.Child("annotations")))
	for label, ours := range p.selector() {
		if theirs, set := p.Template.Metadata.Labels[label]; set && theirs != ours {
			report.Warnf(path.Child("labels").Key(label), "this label selects the pod, so it stays %q; use another label", ours)
		}
	}
}

func (p *Pod) checkOverrides(report *krm.Report, path *field.Path, c *corev1.Container, ours *Container) {
	refuse := func(name string, set bool, format string, args ...any) {
		if set {
			report.Errorf(path.Child(name), format, args...)
		}
	}
	const bypass = "this would bypass the script that checks the keys; put tor's options in %s"
	refuse("command", len(c.Command) > 0, bypass, p.OptionsPath)
	refuse("args", len(c.Args) > 0, bypass, p.OptionsPath)
	const replace = "this would replace the probe that %s; set only its timing"
	refuse("livenessProbe", hasAction(c.LivenessProbe), replace, "restarts tor when a key changes")
	refuse("readinessProbe", hasAction(c.ReadinessProbe), replace, "waits for tor to bootstrap")
	refuse("restartPolicy", c.RestartPolicy != nil, "tor must restart whenever a key changes; remove this field")
	refuse("resources", isSet(c.Resources) && isSet(ours.Resources),
		"%s is for this container too; keep one of them", p.TemplatePath.Child(ours.ResourcesField))
	context := ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
	added := ptr.Deref(context.Capabilities, corev1.Capabilities{}).Add
	unrestricted := slices.ContainsFunc(added, func(c corev1.Capability) bool { return c != "NET_BIND_SERVICE" })
	refuse("securityContext.runAsUser", ptr.Equal(context.RunAsUser, new(int64(0))), "tor does not run as root; change it")
	refuse("securityContext.privileged", ptr.Deref(context.Privileged, false), "tor needs no privileges; remove it")
	refuse("securityContext.capabilities.add", unrestricted, "tor needs no capabilities; remove it")
}

func hasAction(probe *corev1.Probe) bool {
	return probe != nil && probe.ProbeHandler != corev1.ProbeHandler{}
}

func checkMountPath(report *krm.Report, at *field.Path, mountPath string) {
	for _, dir := range []string{MountDir, RunDir, "/var" + RunDir, DataDir} { // images link /var/run to /run
		if isUnder(mountPath, dir) {
			report.Errorf(at, "this would cover part of %s, which precast fills; use another path", dir)
		}
	}
}

package torpod

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/functions/internal/kubecheck"
	"github.com/precast-krm/precast/internal/krm"
)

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
		kubecheck.Resources(report, p.TemplatePath.Child(c.ResourcesField), &c.Resources)
	}
	pod, path := &p.Template.Spec, p.TemplatePath.Child("spec")
	account := p.Name + accountSuffix
	if cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, account) != account {
		report.Warnf(path.Child("serviceAccountName"), "the pod always runs as %s; remove this field", account)
	}
	p.checkVolumes(report, path.Child("volumes"))
	p.checkContainers(report, path)
}

func (p *Pod) checkVolumes(report *krm.Report, path *field.Path) {
	for i, v := range p.Template.Spec.Volumes {
		if v.Name == dataVolume {
			p.checkStateVolume(report, path.Index(i), v)
		} else if slices.ContainsFunc(p.volumes(), func(ours corev1.Volume) bool { return ours.Name == v.Name }) {
			report.Errorf(path.Index(i).Child("name"), "%s is one of precast's volumes; rename this one", v.Name)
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
		checkPrivileges(report, path.Child("securityContext"), &c)
		checkOwnMounts(report, path, &c)
		kubecheck.Resources(report, path.Child("resources"), &c.Resources)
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
	report.Invalid(metavalidation.ValidateLabels(p.Template.Labels, path.Child("labels")))
	report.Invalid(apivalidation.ValidateAnnotations(p.Template.Annotations, path.Child("annotations")))
	for label, ours := range p.selector() {
		if theirs, set := p.Template.Labels[label]; set && theirs != ours {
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
	for i, theirs := range c.Ports {
		for _, port := range ours.Ports {
			if theirs.ContainerPort == port.ContainerPort && theirs.Name != port.Name {
				report.Errorf(path.Child("ports").Index(i).Child("name"),
					"port %d is tor's %s port; name it %[2]s, or remove it", port.ContainerPort, port.Name)
			}
		}
	}
}

func hasAction(probe *corev1.Probe) bool {
	return probe != nil && probe.ProbeHandler != corev1.ProbeHandler{}
}

func checkPrivileges(report *krm.Report, path *field.Path, c *corev1.Container) {
	context := cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
	if context.RunAsUser != nil && *context.RunAsUser == 0 {
		report.Errorf(path.Child("runAsUser"), "tor does not run as root; use any other number")
	}
	if context.Privileged != nil && *context.Privileged {
		report.Errorf(path.Child("privileged"), "tor needs no privileges; remove this field")
	}
	unrestricted := func(c corev1.Capability) bool { return c != "NET_BIND_SERVICE" }
	if context.Capabilities != nil && slices.ContainsFunc(context.Capabilities.Add, unrestricted) {
		report.Errorf(path.Child("capabilities", "add"), "tor needs no capabilities; remove this field")
	}
}

func checkOwnMounts(report *krm.Report, path *field.Path, c *corev1.Container) {
	for i, mount := range c.VolumeMounts {
		checkMountPath(report, path.Child("volumeMounts").Index(i).Child("mountPath"), mount.MountPath)
	}
	for i, device := range c.VolumeDevices {
		checkMountPath(report, path.Child("volumeDevices").Index(i).Child("devicePath"), device.DevicePath)
	}
}

func checkMountPath(report *krm.Report, at *field.Path, mountPath string) {
	for _, dir := range []string{MountDir, RunDir, "/var" + RunDir, DataDir} { // images link /var/run to /run
		if isUnder(mountPath, dir) {
			report.Errorf(at, "this would cover part of %s, which precast fills; use another path", dir)
		}
	}
}

func (p *Pod) checkStateVolume(report *krm.Report, path *field.Path, volume corev1.Volume) {
	claim, replicas := volume.PersistentVolumeClaim, p.Rollout.Replicas
	switch {
	case claim == nil || claim.ClaimName == "" || claim.ReadOnly:
		report.Errorf(path, "%s holds tor's state; give it a persistentVolumeClaim that is not read-only, or rename it",
			dataVolume)
	case replicas != nil && *replicas > 1:
		report.Errorf(path, "only one tor can keep its state on a claim; run one replica, or remove this volume")
	}
}

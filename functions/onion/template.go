package onion

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	templatePath = specPath.Child("template")
	podPath      = templatePath.Child("spec")
)

// checkTemplate refuses a template that would get around the start script, or
// that a cluster would refuse.
func (s *service) checkTemplate() {
	if !s.parent.Has(templatePath) {
		return
	}
	s.warnOfOverwrittenFields()
	s.checkPod()
	pod := &s.Spec.Template.Spec
	for i, volume := range pod.Volumes {
		if slices.ContainsFunc(torMounts, func(m corev1.VolumeMount) bool { return m.Name == volume.Name }) {
			s.report.Errorf(podPath.Child("volumes").Index(i).Child("name"), "%s is one of precast's volumes; rename this one", volume.Name)
		}
	}
	for path, c := range containersOf(pod) {
		if isTor(*c) {
			s.checkTorProcess(c, path)
			s.checkTorPrivileges(c.SecurityContext, path.Child("securityContext"))
			s.checkTorMounts(c, path)
		} else {
			s.checkSidecarMounts(c, path)
		}
	}
}

func (s *service) warnOfOverwrittenFields() {
	template := &s.Spec.Template
	for label, ours := range s.podSelector() {
		if theirs, set := template.Metadata.Labels[label]; set && theirs != ours {
			s.report.Warnf(templatePath.Child("metadata", "labels").Key(label),
				"this label selects the pod, so it stays %q; use another label", ours)
		}
	}
	ours := s.Name + accountSuffix
	accounts := map[string]string{"serviceAccountName": template.Spec.ServiceAccountName, "serviceAccount": template.Spec.DeprecatedServiceAccount}
	for name, theirs := range accounts {
		if theirs != "" && theirs != ours {
			s.report.Warnf(podPath.Child(name), "the pod always runs as %s; remove this field", ours)
		}
	}
}

func (s *service) checkTorProcess(c *corev1.Container, path *field.Path) {
	const script = "this would bypass the script that checks the keys; put tor's options in spec.extraConfig"
	if len(c.Command) > 0 {
		s.report.Errorf(path.Child("command"), script)
	}
	if len(c.Args) > 0 {
		s.report.Errorf(path.Child("args"), script)
	}
	if c.LivenessProbe != nil && c.LivenessProbe.ProbeHandler != (corev1.ProbeHandler{}) {
		s.report.Errorf(path.Child("livenessProbe"), "this would replace the probe that restarts tor when a key changes; set only its timing")
	}
	if c.ReadinessProbe != nil && c.ReadinessProbe.ProbeHandler != (corev1.ProbeHandler{}) {
		s.report.Errorf(path.Child("readinessProbe"), "this would replace the probe that waits for tor to bootstrap; set only its timing")
	}
	if c.RestartPolicy != nil {
		s.report.Errorf(path.Child("restartPolicy"), "tor must restart whenever a key changes; remove this field")
	}
	if isSet(c.Resources) && isSet(s.Spec.Template.Resources) {
		s.report.Errorf(path.Child("resources"), "spec.template.resources is for this container too; keep one of them")
	}
}

func (s *service) checkTorPrivileges(c *corev1.SecurityContext, path *field.Path) {
	if c == nil {
		return
	}
	if c.RunAsUser != nil && *c.RunAsUser == 0 {
		s.report.Errorf(path.Child("runAsUser"), "tor does not run as root; use any other number")
	}
	if c.Privileged != nil && *c.Privileged {
		s.report.Errorf(path.Child("privileged"), "tor needs no privileges; remove this field")
	}
	if c.Capabilities != nil && slices.ContainsFunc(c.Capabilities.Add, func(c corev1.Capability) bool { return c != "NET_BIND_SERVICE" }) {
		s.report.Errorf(path.Child("capabilities", "add"), "tor needs no capabilities; remove this field")
	}
}

func (s *service) checkTorMounts(c *corev1.Container, containerPath *field.Path) {
	const covers = "this would cover part of %s, which precast fills; use another path"
	for i, mount := range c.VolumeMounts {
		if dir := coveredDir(mount.MountPath); dir != "" {
			s.report.Errorf(containerPath.Child("volumeMounts").Index(i).Child("mountPath"), covers, dir)
		}
	}
	for i, device := range c.VolumeDevices {
		if dir := coveredDir(device.DevicePath); dir != "" {
			s.report.Errorf(containerPath.Child("volumeDevices").Index(i).Child("devicePath"), covers, dir)
		}
	}
}

// coveredDir returns the directory of precast's that a mount lies in, or "".
func coveredDir(mountPath string) string {
	inside := path.Join("/", mountPath) + "/"
	if strings.HasPrefix(inside, "/var/run/") { // images link it to /run
		inside = strings.TrimPrefix(inside, "/var")
	}
	for _, dir := range []string{mountDir, runDir, dataDir} {
		if strings.HasPrefix(inside, dir+"/") {
			return dir
		}
	}
	return ""
}

func (s *service) checkSidecarMounts(c *corev1.Container, path *field.Path) {
	for i, mount := range c.VolumeMounts {
		if mount.Name == runVolume && !mount.ReadOnly {
			s.report.Errorf(path.Child("volumeMounts").Index(i), "%s holds the keys that tor uses, after they were checked; set readOnly: true", runVolume)
		}
	}
}

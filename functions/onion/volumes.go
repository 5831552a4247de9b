package onion

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// The start script has these paths too.
const (
	mountDir = "/etc/precast"
	runDir   = "/run/tor"
	dataDir  = "/var/lib/tor"
)

const (
	configVolume  = "tor-config"
	keyVolume     = "tor-key"
	clientsVolume = "tor-clients"
	runVolume     = "tor-run"
	dataVolume    = "tor-data"
)

// torMounts has all of precast's volumes. A public service goes without one.
var torMounts = []corev1.VolumeMount{
	{Name: configVolume, MountPath: mountDir + "/config", ReadOnly: true},
	{Name: runVolume, MountPath: runDir},
	{Name: dataVolume, MountPath: dataDir},
	{Name: keyVolume, MountPath: mountDir + "/key", ReadOnly: true},
	{Name: clientsVolume, MountPath: mountDir + "/clients", ReadOnly: true},
}

func (s *service) mounts() []corev1.VolumeMount {
	return slices.DeleteFunc(slices.Clone(torMounts), func(m corev1.VolumeMount) bool {
		return m.Name == clientsVolume && len(s.clients) == 0
	})
}

func (s *service) volumes() []corev1.Volume {
	volumes := []corev1.Volume{
		{Name: configVolume, VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: s.Name + configSuffix},
		}}},
		{Name: runVolume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}}},
		{Name: dataVolume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		{Name: keyVolume, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{
			SecretName: s.key.Name,
			Items:      []corev1.KeyToPath{{Key: s.key.Key, Path: "secret"}},
		}}},
	}
	if len(s.clients) > 0 {
		volumes = append(volumes, corev1.Volume{Name: clientsVolume, VolumeSource: corev1.VolumeSource{Projected: s.clientKeys()}})
	}
	return volumes
}

// clientKeys names each entry to mount, so that no client's private key comes along.
func (s *service) clientKeys() *corev1.ProjectedVolumeSource {
	var projected corev1.ProjectedVolumeSource
	for i, client := range s.clients {
		source := &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: client.Name},
			// The kubelet would keep a deleted Secret's key mounted if it were
			// required. It is the start script that insists on every client.
			Optional: new(true),
		}
		for _, entry := range clientEntries(client) {
			source.Items = append(source.Items, corev1.KeyToPath{Key: entry, Path: fmt.Sprintf("%d.%.200s", i, entry)})
		}
		projected.Sources = append(projected.Sources, corev1.VolumeProjection{Secret: source})
	}
	return &projected
}

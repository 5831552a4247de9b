package torpod

import (
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/secret/seal"
)

// References lists further fields that name Secrets, and those of a pod's
// spec, which kustomize knows only in a workload.
func References(pod string, secrets ...string) []krm.Reference {
	secrets = append(secrets,
		pod+"imagePullSecrets/name", pod+"volumes/secret/secretName", pod+"volumes/projected/sources/secret/name")
	configMaps := []string{pod + "volumes/configMap/name", pod + "volumes/projected/sources/configMap/name"}
	for _, containers := range []string{pod + "containers/", pod + "initContainers/"} {
		secrets = append(secrets, containers+"env/valueFrom/secretKeyRef/name", containers+"envFrom/secretRef/name")
		configMaps = append(configMaps,
			containers+"env/valueFrom/configMapKeyRef/name", containers+"envFrom/configMapRef/name")
	}

	all := []krm.Reference{{Path: pod + "volumes/persistentVolumeClaim/claimName", Kind: "PersistentVolumeClaim"}}
	for _, path := range secrets {
		all = append(all,
			krm.Reference{Path: path, Kind: seal.SecretKind.Kind},
			krm.Reference{Path: path, Group: seal.SealedKind.Group, Kind: seal.SealedKind.Kind})
	}
	for _, path := range configMaps {
		all = append(all, krm.Reference{Path: path, Kind: "ConfigMap"})
	}
	return all
}

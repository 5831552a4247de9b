package onion

import "github.com/precast-krm/precast/internal/krm"

// references lists the fields of an OnionService that name other objects.
func references() []krm.Reference {
	return append(podReferences("spec/template/spec/", "spec/privateKeySecret/name", "spec/authorizedClients/name"),
		krm.Reference{Path: "spec/rules/backend/service/name", Kind: "Service"})
}

// podReferences lists further fields that name Secrets, and those of a pod's
// spec, which kustomize knows only in a workload.
func podReferences(pod string, secrets ...string) []krm.Reference {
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
			krm.Reference{Path: path, Kind: secretKind.Kind},
			krm.Reference{Path: path, Group: sealedSecretKind.Group, Kind: sealedSecretKind.Kind})
	}
	for _, path := range configMaps {
		all = append(all, krm.Reference{Path: path, Kind: "ConfigMap"})
	}
	return all
}

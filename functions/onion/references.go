package onion

import "github.com/precast-krm/precast/internal/krm"

// references lists the fields that name other objects. Those of the template
// are here because kustomize knows them only in a workload.
func references() []krm.Reference {
	const pod = "spec/template/spec/"
	secrets := []string{
		"spec/privateKeySecret/name",
		"spec/authorizedClients/name",
		pod + "imagePullSecrets/name",
		pod + "volumes/secret/secretName",
		pod + "volumes/projected/sources/secret/name",
	}
	configMaps := []string{pod + "volumes/configMap/name", pod + "volumes/projected/sources/configMap/name"}
	for _, containers := range []string{pod + "containers/", pod + "initContainers/"} {
		secrets = append(secrets, containers+"env/valueFrom/secretKeyRef/name", containers+"envFrom/secretRef/name")
		configMaps = append(configMaps,
			containers+"env/valueFrom/configMapKeyRef/name", containers+"envFrom/configMapRef/name")
	}

	all := []krm.Reference{
		{Path: "spec/rules/backend/service/name", Kind: "Service"},
		{Path: pod + "volumes/persistentVolumeClaim/claimName", Kind: "PersistentVolumeClaim"},
	}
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

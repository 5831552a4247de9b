package torpod

import _ "embed"

// ClientScriptEntry is the name of [ClientScript] among the [Pod.Files].
const ClientScriptEntry = "client.sh"

var (
	//go:embed client.sh
	clientSource string
	// ClientScript starts a tor that serves no onion.
	ClientScript = Script(clientSource)

	// RefusedInClient are the options that such a tor may not have.
	RefusedInClient = []Refusal{{
		Option: "HashedControlPassword",
		Reason: "would let anyone who reads the manifests test guesses; name the password in spec.control.secretRef",
	}}
)

// ClientContainer runs [ClientScript], which describes the arguments.
func ClientContainer(requiredPasswords string, extraArgs ...string) Container {
	const path = MountDir + "/config/" + ClientScriptEntry
	return Container{
		Name:    "tor",
		Command: []string{"sh", path},
		Args:    append([]string{"start", requiredPasswords}, extraArgs...),
		Ready:   []string{"sh", path, "ready"},
		Live:    []string{"sh", path, "unchanged"},
	}
}

package api

// Where the status writer runs. An OnionService's RoleBinding names it.
const (
	StatusWriterServiceAccount   = "precast-status"
	DefaultStatusWriterNamespace = "precast-system"
)

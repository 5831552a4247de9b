package api

// Annotations that precast writes on a SealedSecret. They are stored in
// repositories and clusters, so their names and forms never change.
const (
	// SealedForAnnotation says where the ciphertext opens: "namespace/name",
	// with * for what the scope leaves free.
	SealedForAnnotation = "precast.dev/sealed-for"
	// SourceHashAnnotation is a version, a colon and a hash of what the
	// SealedSecret was made from. The hash covers no value.
	SourceHashAnnotation = "precast.dev/source-hash"
)

// Annotations by which users steer the reading of parameters.
const (
	// DirectoryKeysAnnotation, on a Secret of aws-ssm's type Directory, is
	// "basename", the default, or "path".
	DirectoryKeysAnnotation = "precast.dev/directory-keys"
	// IgnoreReferencesAnnotation, when "true", makes the references in an
	// object mere text.
	IgnoreReferencesAnnotation = "precast.dev/ignore-references"
)

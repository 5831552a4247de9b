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
	// KeyFingerprintAnnotation names the key that opens it, by the fingerprint that the controller computes.
	KeyFingerprintAnnotation = "precast.dev/key-fingerprint"
	// RegionAnnotation is the setting ssm.region, if a value was read there.
	RegionAnnotation = "precast.dev/region"
)

// LiteralHashAnnotation lets an offline render check the literal text of a Secret in a kpt
// package. Unlike the source hash, it never reaches a cluster.
const LiteralHashAnnotation = "precast.dev/literal-hash"

// PreviewLabel is "true" on an object that has placeholders for its values.
const PreviewLabel = "precast.dev/preview"

// RolledLabel is "true" on the copy that pods get of a Secret or ConfigMap that rolls.
const RolledLabel = "precast.dev/rolled"

// Annotations by which users steer the reading of parameters.
const (
	// DirectoryKeysAnnotation, on a Secret of aws-ssm's type Directory, is
	// "basename", the default, "path" or "env". The last works with [EntriesFromAnnotation] too.
	DirectoryKeysAnnotation = "precast.dev/directory-keys"
	// EntriesFromAnnotation holds a reference to a JSON or YAML mapping on
	// each line. The Secret gets an entry for each of their keys.
	EntriesFromAnnotation = "precast.dev/entries-from"
	// SealAnnotation, when "true", has a Secret sealed even if it names no parameter.
	// When "false", it lets the Secret into a rendered folder as it is.
	SealAnnotation = "precast.dev/seal"
	// RollAnnotation, when "true", gives the pods that use a sealed Secret a copy
	// whose name changes with its values, and so replaces them.
	RollAnnotation = "precast.dev/roll"
	// IgnoreReferencesAnnotation, when "true", makes the references in an
	// object mere text.
	IgnoreReferencesAnnotation = "precast.dev/ignore-references"
)

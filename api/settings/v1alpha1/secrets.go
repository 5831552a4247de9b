package v1alpha1

// SSM says where parameters come from.
type SSM struct {
	// Region is the AWS region, by default that of the AWS environment.
	Region string `json:"region,omitempty"`
	// Allow, if it is set, lists the only prefixes under which parameters may be read, by
	// whole segments. A prefix may hold variables, and {namespace} is the Secret's.
	Allow []string `json:"allow,omitempty"`
	// Plain lists the prefixes under which a ConfigMap's data may refer to parameters, and get
	// their values in the clear. Only the types String and StringList qualify.
	Plain []string `json:"plain,omitempty"`
	// LabelSelector limits the Secrets whose aws-ssm annotations are read.
	LabelSelector string `json:"labelSelector,omitempty"`
	// ParametersFile is read in place of AWS.
	ParametersFile string `json:"parametersFile,omitempty"`
	// LockFile records the version of each parameter and secret, and a render reads exactly
	// those. `precast lock` writes it.
	LockFile string `json:"lockFile,omitempty"`
	// Offline keeps the SealedSecrets that are already in the input if their
	// sources are unchanged, and fails otherwise.
	Offline bool `json:"offline,omitempty"`
	// Timeout bounds the time spent on AWS in one run, as in 2m. It is 45s by default.
	Timeout string `json:"timeout,omitempty"`
}

// SecretsManager says what may be read from AWS Secrets Manager.
// The region, the timeout and the files under ssm apply to it too.
type SecretsManager struct {
	// Allow is to secrets what ssm.allow is to parameters.
	Allow []string `json:"allow,omitempty"`
}

// Sealing says how Secrets are sealed.
type Sealing struct {
	// CertificateFile holds the Sealed Secrets controller's public certificate.
	CertificateFile string `json:"certificateFile,omitempty"`
	// Certificate is that certificate as PEM text, for functions in containers.
	Certificate string `json:"certificate,omitempty"`
	// Scope is strict, the default, namespace-wide or cluster-wide. A Secret's
	// own scope annotations come first.
	Scope string `json:"scope,omitempty"`
	// Seed names the parameter whose value makes ciphertext stable. The value
	// is a secret of at least 32 bytes.
	Seed string `json:"seed,omitempty"`
	// PlainSecrets says what becomes of a Secret that has values and names no parameter:
	// allow, seal or refuse. By default it is printed, but refused in a rendered folder.
	PlainSecrets string `json:"plainSecrets,omitempty"`
}

// Limits confine the users of a shared renderer.
type Limits struct {
	// Parameters are the prefixes under which Secrets may read, by whole
	// segments. {namespace} stands for the app's namespace.
	Parameters []string `json:"parameters,omitempty"`
	// Secrets are the same for Secrets Manager, where a name need not start with a slash.
	Secrets []string `json:"secrets,omitempty"`
	// Roles are the IAM roles that a Secret may assume.
	Roles []string `json:"roles,omitempty"`
	// AnyNamespace lets an app seal for every namespace and in every scope. It is for an
	// installation with one team.
	AnyNamespace bool `json:"anyNamespace,omitempty"`
}

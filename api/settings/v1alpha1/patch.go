package v1alpha1

// Patch changes children. It is written like an entry of a kustomization's patches.
type Patch struct {
	// Patch is the text of a strategic-merge patch or a JSON patch.
	Patch string `json:"patch,omitempty"`
	// Path names a file that holds the patch instead.
	Path string `json:"path,omitempty"`
	// Target selects the children to change. Without it, a strategic-merge
	// patch changes the child that it names.
	Target *Target `json:"target,omitempty"`
}

// Target selects children. The fields that are not selectors are regular
// expressions that must match the whole value.
type Target struct {
	Group              string `json:"group,omitempty"`
	Version            string `json:"version,omitempty"`
	Kind               string `json:"kind,omitempty"`
	Name               string `json:"name,omitempty"`
	Namespace          string `json:"namespace,omitempty"`
	LabelSelector      string `json:"labelSelector,omitempty"`
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

package seal

import "cmp"

// The two families of aws-ssm's annotations, and those that name a parameter and its type.
const (
	AnnotationPrefix       = "aws-ssm/"
	LegacyAnnotationPrefix = "alpha.ssm.cmattoon.com/"
	NameAnnotation         = "aws-param-name"
	TypeAnnotation         = "aws-param-type"
)

// aws-ssm's types. Each but Directory is also the key of the entry that it writes.
const (
	String       = "String"
	SecureString = "SecureString"
	StringList   = "StringList"
	Directory    = "Directory"
)

// HasOperatorAnnotations reports whether a Secret's annotations name a parameter in aws-ssm's way.
func HasOperatorAnnotations(annotations map[string]string) bool {
	_, current := annotations[AnnotationPrefix+NameAnnotation]
	_, legacy := annotations[LegacyAnnotationPrefix+NameAnnotation]
	return current || legacy
}

func (s *Secret) addAnnotated() {
	kind := cmp.Or(s.Annotations[AnnotationPrefix+TypeAnnotation], s.Annotations[LegacyAnnotationPrefix+TypeAnnotation],
		String)
	s.Open = s.Open || kind != String && kind != SecureString
	if kind != Directory {
		s.Entries[kind] = Entry{Key: kind}
	}
}

package egress

// IsTooOld reports whether an image's tag shows an Envoy that would refuse the gateways' config.
func IsTooOld(image string) bool {
	_, tag, _ := parseImage(image)
	minor, versioned := minorVersion(tag)
	return versioned && minor < oldestMinor
}

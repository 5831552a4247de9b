package ssm

import (
	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/store"
)

// noteMixedVersions points out a parameter that is pinned to two versions, as after a rotation that missed a file.
func noteMixedVersions(sources []*source) {
	type pin struct {
		name   store.Name
		object *krm.Object
	}
	first := map[store.Request]pin{}
	for _, s := range sources {
		for path, request := range s.requests() {
			parameter := store.Request{Access: request.Where(), Name: request.Name.Canonical().Unversioned()}
			switch other, seen := first[parameter]; {
			case request.Name.Version() == "":
			case !seen:
				first[parameter] = pin{request.Name, s.object}
			case other.name.Version() != request.Name.Version():
				s.report.Notef(path, "this pins %s to version %s, and %s%s to version %s; unless both are meant, pin one",
					parameter.Name.Describe(), request.Name.Version(),
					other.object.ID, other.object.SeeLocation(), other.name.Version())
			}
		}
	}
}

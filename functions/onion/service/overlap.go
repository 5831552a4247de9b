package service

import (
	_ "embed"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/precast-krm/precast/api"
	"github.com/precast-krm/precast/functions/onion/internal/torpod"
	"github.com/precast-krm/precast/internal/krm"
)

// In seconds.
const (
	// DefaultOverlap gives a new pod time to publish its descriptor, and the front
	// time to fetch that and publish its own. front.py sets the front's timers.
	DefaultOverlap = 120
	// MaxOverlap is the longest that an old pod may stay.
	MaxOverlap = 8 * 60 * 60
	// defaultProgressDeadline is Kubernetes', which must be above minReadySeconds.
	defaultProgressDeadline = 600
)

const overlapScriptEntry = "overlap.sh"

var (
	//go:embed overlap.sh
	overlapScriptSource string
	overlapScript       = torpod.Script(overlapScriptSource)

	overlapPath = annotationsPath.Key(api.OverlapAnnotation)
)

// ReadOverlap returns the annotation's seconds, or else the default.
func ReadOverlap(report *krm.Report, annotations map[string]string, byDefault, limit int) int {
	text, written := annotations[api.OverlapAnnotation]
	seconds, err := strconv.Atoi(text)
	if err == nil && seconds >= 1 && seconds <= limit {
		return seconds
	}
	if written {
		report.Errorf(overlapPath, `%q is not a number of seconds from 1 to %d; write one in quotes, as in "%d"`,
			text, limit, DefaultOverlap)
	}
	return byDefault
}

// applyOverlap keeps a backend's old pod serving beside the new one, until clients can find that.
func (s *Service) applyOverlap() {
	seconds := int32(ReadOverlap(s.Report, s.Annotations, 0, MaxOverlap))
	if seconds == 0 {
		return
	}
	if s.master == "" && !s.isBackend() || len(s.clients) > 0 {
		s.Report.Errorf(overlapPath, "only a public backend of a balanced service may keep its old pod; remove this")
	}
	if s.pod.KeepsState() {
		s.Report.Errorf(specPath.Child("template", "spec", "volumes"),
			"a backend's old and new pods run side by side, so they cannot keep tor's state on one claim; remove tor-data")
	}
	s.pod.Rollout = appsv1.DeploymentSpec{
		Strategy:                torpod.NewPodFirst(),
		MinReadySeconds:         seconds,
		ProgressDeadlineSeconds: new(seconds + defaultProgressDeadline),
	}
	tor := &s.pod.Containers[0]
	// Otherwise a changed ConfigMap would restart the old pods of all backends at once.
	tor.Live = append(tor.Live, "keys")
	tor.Command = []string{"sh", torpod.MountDir + "/config/" + overlapScriptEntry, strconv.Itoa(int(seconds))}
	s.pod.Files[overlapScriptEntry] = overlapScript
	torpod.CheckOptions(s.Report, extraConfigPath, s.Spec.ExtraConfig, torpod.Refusal{
		Option: "HiddenServiceNumIntroductionPoints",
		Reason: "is set by precast, and the front publishes two for each backend in any case; remove it",
	})
}

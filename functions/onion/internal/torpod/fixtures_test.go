package torpod_test

import "github.com/precast-krm/precast/internal/testing/oniontest"

const (
	oneRule = oniontest.OneRule
	public  = oniontest.Public
)

var (
	assertOnly   = oniontest.AssertOnly
	deploymentOf = oniontest.DeploymentOf
	pin          = oniontest.Pin
	podOf        = oniontest.PodOf
	podTemplate  = oniontest.PodTemplate
	renderSpec   = oniontest.RenderSpec
	renderWeb    = oniontest.RenderWeb
	site         = oniontest.Site
	torTemplate  = oniontest.TorTemplate
)

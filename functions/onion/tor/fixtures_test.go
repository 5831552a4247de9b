package tor_test

import "github.com/precast-krm/precast/internal/testing/oniontest"

const (
	closedSocks  = oniontest.ClosedSocks
	withBalancer = oniontest.WithBalancer
)

var (
	assertOnly     = oniontest.AssertOnly
	build          = oniontest.Build
	configOf       = oniontest.ConfigOf
	deploymentOf   = oniontest.DeploymentOf
	keyData        = oniontest.KeyData
	mountedEntries = oniontest.MountedEntries
	podOf          = oniontest.PodOf
	renderWeb      = oniontest.RenderWeb
	secret         = oniontest.Secret
	shop           = oniontest.Shop
	shopPins       = oniontest.ShopPins
	siteTor        = oniontest.SiteTor
	stream         = oniontest.Stream
	torNamed       = oniontest.TorNamed
)

package onion_test

import "github.com/precast-krm/precast/internal/testing/oniontest"

const (
	backend      = oniontest.Backend
	closedSocks  = oniontest.ClosedSocks
	oneRule      = oniontest.OneRule
	public       = oniontest.Public
	withBalancer = oniontest.WithBalancer
)

var (
	assertOnly  = oniontest.AssertOnly
	backendKeys = oniontest.BackendKeys
	backendPins = oniontest.BackendPins
	otherKey    = oniontest.OtherKey
	otherPin    = oniontest.OtherPin
	pin         = oniontest.Pin
	podOf       = oniontest.PodOf
	renderSpec  = oniontest.RenderSpec
	renderWeb   = oniontest.RenderWeb
	shop        = oniontest.Shop
	shopPins    = oniontest.ShopPins
	site        = oniontest.Site
	siteTor     = oniontest.SiteTor
	stream      = oniontest.Stream
	torNamed    = oniontest.TorNamed
)

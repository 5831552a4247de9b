package balanced_test

import "github.com/precast-krm/precast/internal/testing/oniontest"

const (
	backend      = oniontest.Backend
	oneRule      = oniontest.OneRule
	public       = oniontest.Public
	withBalancer = oniontest.WithBalancer
)

var (
	assertOnly     = oniontest.AssertOnly
	backendKeys    = oniontest.BackendKeys
	backendPins    = oniontest.BackendPins
	build          = oniontest.Build
	key            = oniontest.Key
	keySecret      = oniontest.KeySecret
	mountedEntries = oniontest.MountedEntries
	otherKey       = oniontest.OtherKey
	otherPin       = oniontest.OtherPin
	pin            = oniontest.Pin
	pinOf          = oniontest.PinOf
	renderWeb      = oniontest.RenderWeb
	sealedSecret   = oniontest.SealedSecret
	secret         = oniontest.Secret
	shop           = oniontest.Shop
	shopPins       = oniontest.ShopPins
	site           = oniontest.Site
	stream         = oniontest.Stream
)

package service_test

import "github.com/precast-krm/precast/internal/testing/oniontest"

const (
	backend     = oniontest.Backend
	clientKey   = oniontest.ClientKey
	listsAlice  = oniontest.ListsAlice
	markPrivate = oniontest.MarkPrivate
	markPublic  = oniontest.MarkPublic
	oneRule     = oniontest.OneRule
	private     = oniontest.Private
	public      = oniontest.Public
)

var (
	assertOnly     = oniontest.AssertOnly
	build          = oniontest.Build
	configOf       = oniontest.ConfigOf
	deploymentOf   = oniontest.DeploymentOf
	extraConfig    = oniontest.ExtraConfig
	key            = oniontest.Key
	keyData        = oniontest.KeyData
	mountedEntries = oniontest.MountedEntries
	otherKey       = oniontest.OtherKey
	otherPin       = oniontest.OtherPin
	pin            = oniontest.Pin
	podOf          = oniontest.PodOf
	podTemplate    = oniontest.PodTemplate
	renderSpec     = oniontest.RenderSpec
	renderWeb      = oniontest.RenderWeb
	sealedSecret   = oniontest.SealedSecret
	secret         = oniontest.Secret
	site           = oniontest.Site
	stream         = oniontest.Stream
	torTemplate    = oniontest.TorTemplate
)

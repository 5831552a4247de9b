package kptfn_test

import (
	"context"

	"github.com/kptdev/krm-functions-sdk/go/fn"

	"github.com/precast-krm/precast/kptfn"
)

// The one name that the first release exported, with its type.
var _ func(context.Context, ...string) fn.ResourceListProcessorFunc = kptfn.New

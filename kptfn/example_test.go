package kptfn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kptdev/krm-functions-sdk/go/fn"

	"github.com/precast-krm/precast/kptfn"
)

// A function of your own can work on precast's children. A program would pass
// the chain to [fn.AsMain].
func ExampleNew() {
	listKinds := func(list *fn.ResourceList) (bool, error) {
		for _, item := range list.Items {
			fmt.Println(item.GetKind())
		}
		return true, nil
	}
	chain := fn.ChainFunctions(kptfn.New(context.Background(), "egress"), listKinds)

	_, err := fn.Run(chain, []byte(`
apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: egress.monzo.com/v1
  kind: ExternalService
  metadata: {name: payments}
  spec: {dnsName: api.payments.example, ports: [{port: 443}]}
`))
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// ExternalService
	// ConfigMap
	// Deployment
	// HorizontalPodAutoscaler
	// Service
	// NetworkPolicy
}

// Package e2e tests precast against real programs: kube-apiserver, kustomize,
// kpt, tor, CoreDNS and others. Run it with `make e2e`, which installs them
// and cuts the tests off from the network.
//
// Package harness starts those programs.
package e2e

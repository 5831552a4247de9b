// Package node holds the end-to-end tests in which a real kubelet runs the pods
// that precast renders. They run at once, on one shared node.
package node

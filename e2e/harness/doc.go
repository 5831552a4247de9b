// Package harness builds and starts the real programs that the end-to-end tests run.
package harness

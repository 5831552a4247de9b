// Package specgen generates valid resources and settings for property tests.
// It favours the edges of what is valid.
package specgen

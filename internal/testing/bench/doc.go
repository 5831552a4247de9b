// Package bench measures the precast binary against yardsticks that run beside
// it. `make bench` runs it, and docs/performance.md has the method.
package bench

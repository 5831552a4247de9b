package inventory

import (
	"crypto/sha256"
	"fmt"
	"path"
)

// Onion is a service that is published on the Tor network.
type Onion struct {
	// Address is empty unless it is pinned.
	Address string `json:"address,omitempty"`
	Key     Key    `json:"key"`
	// Public says that anyone who knows the address may connect.
	Public bool `json:"public"`
	// KeptPrivate says that losing the last client is an error.
	KeptPrivate bool      `json:"keptPrivate,omitempty"`
	Clients     []Key     `json:"clients,omitempty"`
	Backends    []Backend `json:"backends,omitempty"`
	// Front is the address of the balancer that this service answers for, if any.
	Front string `json:"front,omitempty"`
	// Instances are the addresses that a balancer sends its clients to.
	Instances []string `json:"instances,omitempty"`
	// Options are the user's own lines for tor.
	Options []Option `json:"-"`
}

// Key says where a service's or a client's key is kept.
type Key struct {
	Secret string `json:"secret"`
	// Entry is empty if the default applies.
	Entry string `json:"entry,omitempty"`
	// Digest changes with the key, its ciphertext or the reference to it. It is zero
	// if the Secret is not in the input. It is only compared, and never printed.
	Digest [sha256.Size]byte `json:"-"`
}

// Backend is where one port of a service leads.
type Backend struct {
	Port int32 `json:"port"`
	// Target is NAME:PORT of a Service, or NAME.NAMESPACE:PORT in another namespace.
	Target string `json:"target"`
}

// Option is a line of a torrc. Its value may be a password, so only its name is printed.
type Option struct{ Name, Value string }

// Proxy lets pods reach the Tor network, and through it any outside host.
type Proxy struct {
	Listeners []Listener `json:"listeners"`
	// Options are the user's own lines and arguments for tor.
	Options []Option `json:"-"`
}

// Listener is a port on which a proxy takes connections.
type Listener struct {
	// Protocol is what the port speaks, such as SOCKS or control.
	Protocol string `json:"protocol"`
	Port     int32  `json:"port"`
	// Policy lists the rules on who may connect. With none, every pod may.
	Policy []string `json:"policy,omitempty"`
}

// String returns SECRET, or SECRET/ENTRY.
func (k Key) String() string { return path.Join(k.Secret, k.Entry) }

// String returns the backend as in "80 -> web:8080".
func (b Backend) String() string { return fmt.Sprintf("%d -> %s", b.Port, b.Target) }

// String returns the listener as in "9050/SOCKS".
func (l Listener) String() string { return fmt.Sprintf("%d/%s", l.Port, l.Protocol) }

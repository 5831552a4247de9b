// Proxy stands in for Envoy on the test node. It reads a gateway's config, answers
// the readiness probe, and forwards each TCP listener to its cluster's first endpoint.
package main

import (
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

type socket struct {
	Address struct {
		Socket struct {
			Address  string
			Port     int `yaml:"port_value"`
			Protocol string
		} `yaml:"socket_address"`
	}
}

func (s socket) String() string {
	return net.JoinHostPort(s.Address.Socket.Address, strconv.Itoa(s.Address.Socket.Port))
}

type bootstrap struct {
	Admin     socket
	Resources struct {
		Listeners []struct {
			Name   string
			Socket socket `yaml:",inline"`
		}
		Clusters []struct {
			Name       string
			Assignment struct {
				Endpoints []struct {
					Members []struct{ Endpoint socket } `yaml:"lb_endpoints"`
				}
			} `yaml:"load_assignment"`
		}
	} `yaml:"static_resources"`
}

func main() {
	text, err := os.ReadFile(os.Args[slices.Index(os.Args, "-c")+1])
	check(err)
	var config bootstrap
	check(yaml.Unmarshal(text, &config))
	for _, listener := range config.Resources.Listeners {
		for _, cluster := range config.Resources.Clusters {
			if cluster.Name == listener.Name && listener.Socket.Address.Socket.Protocol != "UDP" {
				accepting, err := net.Listen("tcp", listener.Socket.String())
				check(err)
				go serve(accepting, cluster.Assignment.Endpoints[0].Members[0].Endpoint.String())
			}
		}
	}
	check(http.ListenAndServe(config.Admin.String(), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
}

func serve(listener net.Listener, upstream string) {
	for {
		client, err := listener.Accept()
		check(err)
		go forward(client, upstream)
	}
}

func forward(client net.Conn, upstream string) {
	defer client.Close()
	server, err := net.Dial("tcp", upstream)
	if err != nil {
		log.Print(err)
		return
	}
	defer server.Close()
	log.Printf("%s -> %s", client.RemoteAddr(), server.RemoteAddr())
	go func() { _, _ = io.Copy(server, client) }()
	_, _ = io.Copy(client, server)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

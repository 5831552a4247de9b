package main

import "github.com/precast-krm/precast/internal/cli"

var addInputFlags = cli.AddInputFlags

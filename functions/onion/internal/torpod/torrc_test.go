package torpod_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/precast-krm/precast/functions/onion/internal/torpod"
)

func TestOptionsAreFoundWhereTorFindsThem(t *testing.T) {
	t.Parallel()
	const torrc = "# a comment \\\n\n  +Log\tinfo # why\r\n/Nickname\nContactInfo a \\\n# b\nUser c\n" +
		"Address \"a\" \\\nBridge\\\n"
	assert.Equal(t, []torpod.Option{
		{Name: "+Log", Value: "info # why\r", Line: 3},
		{Name: "/Nickname", Line: 4},
		{Name: "ContactInfo", Value: "a \\\n# b\nUser c", Line: 5},
		{Name: "Address", Value: `"a" \`, Line: 8},
		{Name: "Bridge", Value: "\\\n", Line: 9},
	}, torpod.Options(torrc))
}

func TestWordsLeaveOutQuotesCommentsAndLineBreaks(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []string{"a", "b", "c"}, torpod.Options("Name a \\\n# no\nb\tc\r")[0].Words())
	assert.Equal(t, []string{"a", "b"}, torpod.Options(`Name "a b" # no`)[0].Words())
}

func TestAnOptionsNames(t *testing.T) {
	t.Parallel()
	for name, want := range map[string][2]bool{
		"+socksport": {true, true}, "/SocksPort": {false, true}, "SocksPo": {false, true},
		"SocksPorts": {false, false}, "+": {false, false},
	} {
		o := torpod.Option{Name: name}
		assert.Equal(t, want, [2]bool{o.Is("SocksPort"), o.Abbreviates("SocksPort")}, name)
	}
}

func TestScriptDropsOnlyCommentsAndBlankLines(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "set -eu\n  echo $# # kept\n", torpod.Script("#!/bin/sh\n\nset -eu\n  # why\n  echo $# # kept\n"))
}

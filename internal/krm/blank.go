package krm

import (
	"bytes"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/precast-krm/precast/internal/yamltree"
)

const (
	clientsField = "authorizedClients"
	// NoClientsMessage is for a list of an onion's clients that is there, and has none.
	NoClientsMessage = "the list is empty, which to tor means everyone; list a client under " + clientsField +
		", or to publish the service, remove the field, which a patch does with null"
)

// RefuseBlankClients reports each list of an onion's clients that has lost its last item, and returns whether there
// is one. It is for every file that a host reads, since a strategic-merge patch drops such a field without a trace.
func RefuseBlankClients(text []byte, file string, findings *Findings) (refused bool) {
	blankClients(new(yamltree.Parser), text, func(tree *yamltree.Node, path *field.Path) {
		finding := Finding{Severity: Error, File: file, Field: path.String(), Message: NoClientsMessage}
		finding.Line, _ = yamltree.Finder{}.Find(tree, finding.Field)
		if o := FromTree(tree, file); o.ID.Name != "" {
			finding.Object = o
		}
		findings.Add(finding)
		refused = true
	})
	return refused
}

// blankClients looks into strings too, as they may be patches. What is wrong in the text is for the host to report.
func blankClients(parser *yamltree.Parser, text []byte, found func(*yamltree.Node, *field.Path)) {
	text, _ = yamltree.Normalize(text)
	if !bytes.Contains(text, []byte(clientsField)) {
		return
	}
	documents, _ := parser.Parse(text)
	for _, document := range documents {
		yamltree.Scalars(document.Tree, nil, func(path *field.Path, value string) {
			if value == "" && strings.HasSuffix(path.String(), "spec."+clientsField) {
				found(document.Tree, path)
			} else if len(value) < len(text) {
				blankClients(parser, []byte(value), func(*yamltree.Node, *field.Path) { found(document.Tree, path) })
			}
		})
	}
}

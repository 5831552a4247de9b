// Command schemagen writes JSON schemas, for editors and kubeconform, of the
// kinds in the packages that it is given:
//
//	schemagen DIR PACKAGE...
package main

import (
	"encoding/json"
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/packages"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
)

const maxDescription = 200

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: schemagen DIR PACKAGE...")
	}
	if err := generate(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal("schemagen: ", err)
	}
}

func generate(dir string, patterns []string) error {
	roots, err := loader.LoadRoots(patterns...)
	if err != nil {
		return err
	}
	parser, err := newParser(roots)
	if err != nil {
		return err
	}
	for _, kind := range crd.FindKubeKinds(parser, crd.FindMetav1(roots)) {
		for _, root := range roots {
			if version := parser.GroupVersions[root]; version.Group == kind.Group {
				err = errors.Join(err, write(dir, version.WithKind(kind.Kind), schemaOf(parser, root, kind.Kind)))
			}
		}
	}
	// As in controller-gen: only the types that are reached were checked.
	if loader.PrintErrors(roots, packages.TypeError) {
		return errors.New("the packages have errors")
	}
	return err
}

// newParser is controller-gen's, but also describes what a CRD leaves open:
// metadata and schemaless fields.
func newParser(roots []*loader.Package) (*crd.Parser, error) {
	registry := &markers.Registry{}
	if err := crdmarkers.Register(registry); err != nil {
		return nil, err
	}
	parser := &crd.Parser{
		Collector:              &markers.Collector{Registry: registry},
		Checker:                &loader.TypeChecker{NodeFilters: []loader.NodeFilter{crd.Generator{}.CheckFilter()}},
		IgnoreUnexportedFields: true,
	}
	crd.AddKnownTypes(parser)
	const metav1 = "k8s.io/apimachinery/pkg/apis/meta/v1"
	parser.PackageOverrides[metav1] = func(p *crd.Parser, pkg *loader.Package) {
		crd.KnownPackages[metav1](p, pkg)
		delete(p.Schemata, crd.TypeIdent{Package: pkg, Name: "ObjectMeta"})
	}
	for _, root := range roots {
		parser.NeedPackage(root)
	}
	for _, info := range parser.Types {
		for _, field := range info.Fields {
			delete(field.Markers, crdmarkers.SchemalessName)
		}
	}
	return parser, nil
}

func schemaOf(parser *crd.Parser, pkg *loader.Package, kind string) *apiextensionsv1.JSONSchemaProps {
	ident := crd.TypeIdent{Package: pkg, Name: kind}
	parser.NeedFlattenedSchemaFor(ident)
	flat := parser.FlattenedSchemata[ident]
	crd.TruncateDescription(&flat, maxDescription)
	return &flat
}

// write uses the layout {{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json.
func write(dir string, kind schema.GroupVersionKind, openAPI *apiextensionsv1.JSONSchemaProps) error {
	text, err := json.MarshalIndent(document(kind, openAPI), "", " ")
	if err != nil {
		return err
	}
	dir = filepath.Join(dir, kind.Group)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, strings.ToLower(kind.Kind)+"_"+kind.Version+".json"), append(text, '\n'), 0o644)
}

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
	"slices"
	"strconv"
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
				ident := crd.TypeIdent{Package: root, Name: kind.Kind}
				parser.NeedFlattenedSchemaFor(ident)
				flat := parser.FlattenedSchemata[ident]
				crd.TruncateDescription(&flat, maxDescription)
				err = errors.Join(err, write(dir, version.WithKind(kind.Kind), &flat))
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

// jsonSchema is the part of JSON Schema that describes Go types.
type jsonSchema struct {
	Schema      string                 `json:"$schema,omitempty"`
	Description string                 `json:"description,omitempty"`
	Type        []string               `json:"type"`
	Enum        []apiextensionsv1.JSON `json:"enum,omitempty"`
	Pattern     string                 `json:"pattern,omitempty"`
	Items       *jsonSchema            `json:"items,omitempty"`
	Required    []string               `json:"required,omitempty"`
	Properties  map[string]*jsonSchema `json:"properties,omitempty"`
	// AdditionalProperties is false for a struct, and a *jsonSchema for a map.
	AdditionalProperties any `json:"additionalProperties,omitempty"`
}

// document returns the schema of a whole object.
func document(kind schema.GroupVersionKind, openAPI *apiextensionsv1.JSONSchemaProps) *jsonSchema {
	doc := convert(openAPI)
	doc.Schema = "http://json-schema.org/draft-07/schema#"
	doc.Required = []string{"apiVersion", "kind"}
	doc.Properties["apiVersion"] = constant(kind.GroupVersion().String())
	doc.Properties["kind"] = constant(kind.Kind)
	return doc
}

func constant(value string) *jsonSchema {
	return &jsonSchema{Type: []string{"string"}, Enum: []apiextensionsv1.JSON{{Raw: []byte(strconv.Quote(value))}}}
}

// convert closes every struct to unknown fields, and lets an optional field be null, as Kubernetes does.
func convert(in *apiextensionsv1.JSONSchemaProps) *jsonSchema {
	out := &jsonSchema{Description: in.Description, Type: []string{in.Type}, Enum: in.Enum, Pattern: in.Pattern}
	switch {
	case in.XIntOrString:
		out.Type = []string{"integer", "string"}
	case in.Items != nil:
		out.Items = convert(in.Items.Schema)
	case in.AdditionalProperties != nil && in.AdditionalProperties.Schema != nil:
		out.AdditionalProperties = convert(in.AdditionalProperties.Schema)
	case len(in.Properties) > 0:
		// A pod template is only a base: precast adds the container that a PodSpec requires.
		out.Required = slices.DeleteFunc(slices.Clone(in.Required), func(name string) bool { return name == "containers" })
		out.Properties, out.AdditionalProperties = map[string]*jsonSchema{}, false
		for name, property := range in.Properties {
			out.Properties[name] = convert(&property)
			if !slices.Contains(out.Required, name) {
				out.Properties[name].Type = append(out.Properties[name].Type, "null")
			}
		}
	}
	return out
}

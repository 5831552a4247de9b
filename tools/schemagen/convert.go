package main

import (
	"slices"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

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

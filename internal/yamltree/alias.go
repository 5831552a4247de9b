package yamltree

import "go.yaml.in/yaml/v3"

// expand replaces aliases and merge keys by what they stand for. It returns n
// itself if there is nothing to replace under it, and otherwise a copy.
func (p *Parser) expand(n *Node, depth int, inAlias bool) (*Node, *Error) {
	if depth > maxDepth {
		return nil, tooDeep(n.Line)
	}
	if inAlias && p.expanded.Add(int64(nodeCost+len(n.Value))) > maxExpansion {
		return nil, overLimit(0, "aliases expand to more than the limit of %d MiB; write the repeated parts out",
			maxExpansion>>20)
	}
	if n.Kind == yaml.AliasNode {
		return p.expand(n.Alias, depth+1, true)
	}
	result := n
	if n.Anchor != "" {
		result = shallowCopy(n)
		result.Anchor = ""
	}
	for i, child := range n.Content {
		expanded, fault := p.expand(child, depth+1, inAlias)
		if fault != nil {
			return nil, fault
		}
		if expanded != child {
			if result == n {
				result = shallowCopy(n)
			}
			result.Content[i] = expanded
		}
	}
	if hasMergeKey(result) {
		return merged(result)
	}
	return result, nil
}

func hasMergeKey(n *Node) bool {
	for key := range Pairs(n) {
		if key.Tag == mergeTag {
			return true
		}
	}
	return false
}

// merged applies a mapping's merge keys. Its own entries win, then the earlier
// of those merged in.
func merged(n *Node) (*Node, *Error) {
	result := shallowCopy(n)
	result.Content = nil
	taken := map[string]bool{}
	for key := range Pairs(n) {
		taken[key.Value] = true
	}
	for key, value := range Pairs(n) {
		if key.Tag != mergeTag {
			result.Content = append(result.Content, key, value)
			continue
		}
		sources := []*Node{value}
		if IsList(value) {
			sources = value.Content
		}
		for _, source := range sources {
			if !IsMapping(source) {
				const message = "not valid YAML: << must be followed by a mapping or a list of mappings"
				return nil, &Error{Line: key.Line, Message: message}
			}
			for key, value := range Pairs(source) {
				if !taken[key.Value] {
					taken[key.Value] = true
					result.Content = append(result.Content, key, value)
				}
			}
		}
	}
	return result, nil
}

// SelfContained reports whether every alias under n has its anchor under n, so
// that n can be written out alone.
func SelfContained(n *Node) bool {
	anchors := map[*Node]bool{}
	contained := true
	walk(n, func(n *Node) {
		if n.Anchor != "" {
			anchors[n] = true
		}
		contained = contained && (n.Alias == nil || anchors[n.Alias])
	})
	return contained
}

// Shares reports whether a mapping on the way from n along keys is an alias, an
// anchor or merges another, so that editing it there could go wrong.
func Shares(n *Node, keys ...string) bool {
	if n == nil {
		return false
	}
	if n.Alias != nil || n.Anchor != "" || hasMergeKey(n) {
		return true
	}
	return len(keys) > 0 && Shares(Get(n, keys[0]), keys[1:]...)
}

package yamltree

import "bytes"

// A span is the text of one document, and the line on which it starts.
type span struct {
	text []byte
	line int
}

// split cuts text at its document markers, so that documents can be parsed
// side by side and one bad document does not hide the next. No parser is
// needed: YAML allows nothing else to start a line as a marker does.
func split(text []byte) []span {
	var spans []span
	start, startLine, end, number := 0, 1, 0, 0
	for line := range bytes.Lines(text) {
		number++
		if isMarker(line) {
			spans = appendUnlessEmpty(spans, span{text[start:end], startLine})
			if rest := bytes.TrimLeft(line[len("---"):], " \t"); len(bytes.TrimSpace(rest)) > 0 {
				start, startLine = end+len(line)-len(rest), number
			} else {
				start, startLine = end+len(line), number+1
			}
		}
		end += len(line)
	}
	return appendUnlessEmpty(spans, span{text[start:], startLine})
}

func isMarker(line []byte) bool {
	if !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("...")) {
		return false
	}
	return len(line) == 3 || line[3] == ' ' || line[3] == '\t' || line[3] == '\n'
}

// appendUnlessEmpty leaves out a span of only comments and directives.
func appendUnlessEmpty(spans []span, s span) []span {
	for line := range bytes.Lines(s.text) {
		if word := bytes.TrimSpace(line); len(word) > 0 && word[0] != '#' && line[0] != '%' {
			return append(spans, s)
		}
	}
	return spans
}

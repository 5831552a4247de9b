package review

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/precast-krm/precast/internal/krm"
	"github.com/precast-krm/precast/internal/repo"
)

// Format is a value of --format or --findings.
type Format string

// The formats. Each writer says which it has, with its default first.
const (
	Text     Format = "text"
	Summary  Format = "summary"
	Markdown Format = "markdown"
	JSON     Format = "json"
	GitHub   Format = "github"
	Table    Format = "table"
)

// WriteJSON writes a value as every command does. With no indent, that is one line.
func WriteJSON(w io.Writer, value any, indent string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}

// FindingFormats are the formats of [Finding].
var FindingFormats = []Format{Text, JSON, GitHub}

// WriteFinding writes one finding. As JSON and for GitHub, that is one line.
func WriteFinding(w io.Writer, format Format, finding krm.Finding) error {
	text := finding.String()
	switch format {
	case JSON:
		return WriteJSON(w, jsonFindingOf(finding), "")
	case GitHub:
		text = workflowCommand(finding)
	}
	_, err := fmt.Fprintln(w, text)
	return err
}

// jsonFinding has the severity as people read it.
type jsonFinding struct {
	Severity string `json:"severity"`
	krm.Finding
}

func jsonFindingOf(f krm.Finding) jsonFinding { return jsonFinding{f.Severity.String(), f} }

// GitHub's runner reads a command from each line, and undoes these escapes.
var (
	commandNames   = map[krm.Severity]string{krm.Error: "error", krm.Warning: "warning", krm.Note: "notice"}
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace
)

// workflowCommand repeats the place in the message, since a job's log shows no more than that.
func workflowCommand(finding krm.Finding) string {
	properties := "title=precast"
	if finding.File != "" {
		properties += ",file=" + escapeProperty(krm.Printable(fromRoot(finding.File)))
	}
	if finding.Line > 0 {
		properties += fmt.Sprintf(",line=%d", finding.Line)
	}
	return "::" + commandNames[finding.Severity] + " " + properties + "::" + escapeMessage(finding.String())
}

// fromRoot returns a file's path from the top of its repository, which is how a pull request knows it.
func fromRoot(file string) string {
	relative, err := filepath.Rel(string(repo.Of(filepath.Dir(file), "")), repo.Real(file))
	if err != nil {
		return file
	}
	return relative
}

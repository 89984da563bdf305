package manifest

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

var (
	upstreamName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

func (r reader) gateway(n, root *yamldoc.Node) (list []model.Upstream) {
	if adapters := root.Get("adapters"); adapters == nil || !slices.ContainsFunc(adapters.Items, func(a *yamldoc.Node) bool { return a.Text == "mcp" }) {
		r.Errorf(n.Pos, "a gateway serves through the mcp adapter; add adapters: [mcp]")
	}
	if n.Kind == yamldoc.Map && len(n.Pairs) == 0 {
		r.Errorf(n.Pos, "the gateway has no upstream; add one, such as files: {command: [my-server]}")
	}
	for _, p := range r.Pairs(n, "gateway") {
		if !upstreamName.MatchString(p.Key.Text) {
			r.Errorf(p.Key.Pos, "%q cannot name an upstream, as it may become a tool's prefix; use letters, digits, _ and -, a letter first", p.Key.Text)
		}
		list = append(list, r.upstream(p.Key.Text, p.Value, list))
	}
	return list
}

func (r reader) upstream(name string, n *yamldoc.Node, earlier []model.Upstream) model.Upstream {
	u := model.Upstream{Name: name}
	r.Object(n, "the upstream "+name, keys{
		"command": func(n *yamldoc.Node) { u.Command = r.command(n) },
		"dir":     func(n *yamldoc.Node) { u.Dir = r.name(n, "dir").Name },
		"env": func(n *yamldoc.Node) {
			for _, item := range r.Items(n, "env") {
				u.Env = append(u.Env, r.variable(item, "each entry of env"))
			}
		},
		"url":       func(n *yamldoc.Node) { u.URL = r.url(n) },
		"token_env": func(n *yamldoc.Node) { u.TokenEnv = r.variable(n, "token_env") },
		"timeout":   func(n *yamldoc.Node) { u.Timeout = r.duration(n, "timeout") },
		"roots": func(n *yamldoc.Node) {
			for _, item := range r.Items(n, "roots") {
				u.Roots = append(u.Roots, r.upstreamRoot(item))
			}
		},
		"allow": func(n *yamldoc.Node) {
			for _, item := range r.Items(n, "allow") {
				u.Allow = append(u.Allow, r.feature(item, earlier))
			}
		},
	})
	if n.Kind == yamldoc.Map && (n.Get("command") == nil) == (n.Get("url") == nil) {
		r.Errorf(n.Pos, "the upstream %s needs either command or url; give exactly one", name)
		return u
	}
	for _, pair := range [][2]string{{"dir", "command"}, {"env", "command"}, {"token_env", "url"}} {
		if value := n.Get(pair[0]); value != nil && n.Get(pair[1]) == nil {
			r.Errorf(value.Pos, "%s applies only to an upstream with %s; remove it", pair[0], pair[1])
		}
	}
	return u
}

func (r reader) command(n *yamldoc.Node) (words []string) {
	if n.Kind == yamldoc.List && (len(n.Items) == 0 || n.Items[0].Text == "") {
		r.Errorf(n.Pos, "command names no program; write it and its arguments as a list")
	}
	for _, item := range r.Items(n, "command") {
		words = append(words, r.Text(item, "each word of command"))
	}
	return words
}

func (r reader) variable(n *yamldoc.Node, what string) string {
	name := r.Text(n, what)
	if n.Kind == yamldoc.String && !variableName.MatchString(name) {
		r.Errorf(n.Pos, "%s is not the name of an environment variable; write only the name, and set its value where the gateway runs", what)
	}
	return name
}

func (r reader) url(n *yamldoc.Node) string {
	text := r.Text(n, "url")
	if n.Kind != yamldoc.String {
		return ""
	}
	if u, err := url.Parse(text); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		r.Errorf(n.Pos, "url is not an address of an MCP server; write one such as https://example.com/mcp")
	} else if u.User != nil {
		r.Errorf(n.Pos, "url holds credentials, which would be committed and compiled in; use token_env")
	}
	return text
}

func (r reader) upstreamRoot(n *yamldoc.Node) string {
	text := r.Text(n, "each entry of roots")
	_, err := url.Parse(text)
	isFileURI := strings.HasPrefix(text, "file://") && err == nil
	switch {
	case n.Kind != yamldoc.String || isFileURI:
	case text == "" || strings.Contains(text, "://"):
		r.Errorf(n.Pos, "%q is not a root; write a folder's path, or a URI that starts with file://", text)
	case strings.HasPrefix(text, "~") || strings.HasPrefix(text, "$"):
		r.Errorf(n.Pos, "no shell expands the root %q; write the whole path", text)
	}
	return text
}

func (r reader) feature(n *yamldoc.Node, earlier []model.Upstream) string {
	feature := r.Choice(n, "each entry of allow", "resources", "prompts", "logging", "sampling", "elicitation")
	for _, other := range earlier {
		if (feature == "resources" || feature == "prompts") && slices.Contains(other.Allow, feature) {
			r.Errorf(n.Pos, "%s already come from the upstream %s, and only one may serve them; remove one of the two", feature, other.Name)
		}
	}
	return feature
}

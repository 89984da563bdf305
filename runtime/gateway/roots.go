package gateway

import (
	"net/url"
	"path"
	"path/filepath"
	"strings"
)

// A root is a folder that an upstream is told to work in.
type root struct {
	URI  string `json:"uri"`
	Name string `json:"name"`
}

// rootsOf takes a relative path from the folder that the upstream starts in.
func rootsOf(u Upstream) ([]root, error) {
	roots := []root{}
	for _, entry := range u.Roots {
		if strings.HasPrefix(entry, "file://") {
			roots = append(roots, root{entry, path.Base(entry)})
			continue
		}
		if !filepath.IsAbs(entry) {
			entry = filepath.Join(u.Dir, entry)
		}
		dir, err := filepath.Abs(entry)
		if err != nil {
			return nil, err
		}
		// A path on Windows starts with its drive.
		uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}
		roots = append(roots, root{uri.String(), filepath.Base(dir)})
	}
	return roots, nil
}

package gateway

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/textfile"
)

// RunHeader names the conversation that a request over HTTP belongs to. Without
// it, all requests of a principal share one run, however often it reconnects.
const RunHeader = "Guardgen-Run"

// A holder is one entry of the file of tokens, which keeps only their hashes.
type holder struct {
	SHA256    string   `json:"sha256"`
	Principal string   `json:"principal"`
	Roles     []string `json:"roles,omitempty"`
}

type tokens []holder

// tokenFile is the stored form of tokens.
type tokenFile struct {
	Version int    `json:"version"`
	Tokens  tokens `json:"tokens"`
}

const tokenFileVersion = 1

func hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

func readTokens(path string) (tokens, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	var file tokenFile
	switch err := decoder.Decode(&file); {
	case file.Version > tokenFileVersion:
		return nil, fmt.Errorf("%s has version %d, and this gateway reads %d; upgrade guardgen", path, file.Version, tokenFileVersion)
	case err != nil || file.Version != tokenFileVersion:
		return nil, fmt.Errorf(`%s: %w; write {"version": 1, "tokens": [{"sha256", "principal", "roles"}]}, or use -add-token`,
			path, cmp.Or(err, errors.New("it has no version")))
	}
	seen := map[string]bool{}
	for i, h := range file.Tokens {
		if sum, err := hex.DecodeString(h.SHA256); err != nil || len(sum) != sha256.Size || h.SHA256 != strings.ToLower(h.SHA256) || h.Principal == "" || seen[h.SHA256] {
			return nil, fmt.Errorf("%s: entry %d needs a principal and a sha256 of its own, in 64 lowercase hex digits", path, i+1)
		}
		seen[h.SHA256] = true
	}
	return file.Tokens, nil
}

func addToken(path string, h holder) (token string, err error) {
	if h.Principal == "" {
		return "", errors.New("a token needs a -principal")
	}
	list, err := readTokens(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	token = rand.Text()
	h.SHA256 = hash(token)
	text, err := json.MarshalIndent(tokenFile{tokenFileVersion, append(list, h)}, "", "  ")
	if err != nil {
		return "", err
	}
	return token, os.WriteFile(path, append(text, '\n'), 0o600)
}

// Identify returns whom a request over HTTP is from. Tokens are compared by
// their hashes, so the time it takes says nothing about them.
func (g *Gateway) Identify(header http.Header) (guard.RunInfo, error) {
	if g.config.Tokens == "" {
		return guard.RunInfo{Principal: g.config.Principal, Roles: g.config.Roles}, nil
	}
	if fields := strings.Fields(header.Get("Authorization")); len(fields) == 2 && strings.EqualFold(fields[0], "Bearer") {
		sum := hash(fields[1])
		for _, h := range g.tokens {
			if h.SHA256 == sum {
				return guard.RunInfo{Principal: h.Principal, Roles: h.Roles}, nil
			}
		}
	}
	return guard.RunInfo{}, errors.New("the request has no valid bearer token")
}

func (g *Gateway) resolve(_ context.Context, header http.Header) (guard.RunInfo, string, error) {
	info, err := g.Identify(header)
	return info, "gateway/" + cmp.Or(header.Get(RunHeader), g.config.Run), err
}

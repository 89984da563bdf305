package gateway

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/textfile"
)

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
	return token, writeTokens(path, append(list, h))
}

func revokeTokens(path, principal string) error {
	list, err := readTokens(path)
	if err != nil {
		return err
	}
	kept := slices.DeleteFunc(slices.Clone(list), func(h holder) bool { return h.Principal == principal })
	if len(kept) == len(list) {
		return fmt.Errorf("%s has no token of %q; check the principal's name", path, principal)
	}
	return writeTokens(path, kept)
}

// writeTokens writes in place, which keeps the file's owner and links. A running
// gateway that reads it halfway tries again.
func writeTokens(path string, list tokens) error {
	text, err := json.MarshalIndent(tokenFile{tokenFileVersion, list}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o600)
}

// liveTokens follows the file of tokens, so that a change needs no restart.
type liveTokens struct {
	mu      sync.Mutex
	read    time.Time
	list    tokens
	failing bool
}

// find returns the holder of a token. Tokens are compared by their hashes, so the
// time it takes says nothing about them. While the file cannot be read, none is valid.
func (l *liveTokens) find(path, token string, log *slog.Logger) (holder, bool) {
	const fresh = 250 * time.Millisecond
	l.mu.Lock()
	defer l.mu.Unlock()
	sum := hash(token)
	held := func(h holder) bool { return h.SHA256 == sum }
	if time.Since(l.read) >= fresh || l.failing {
		list, err := readTokens(path)
		if err != nil && !l.failing {
			log.Error("gateway: no static token is valid until their file can be read", "error", err)
		}
		l.read, l.list, l.failing = time.Now(), list, err != nil
	}
	if i := slices.IndexFunc(l.list, held); i >= 0 {
		return l.list[i], true
	}
	return holder{}, false
}

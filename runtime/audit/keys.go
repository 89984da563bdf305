package audit

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/guardgen/guardgen/runtime/internal/textfile"
)

// Keys are the keys of a log. The last one writes, and all of them read.
type Keys struct {
	byID    map[string]*key
	current *key
}

type key struct {
	id         string
	sign, seal []byte
}

const keySize = 32

var keyID = regexp.MustCompile(`^[A-Za-z0-9._-]{1,32}$`)

// NewKey returns a random key as a line for [ParseKeys]. Appending it to a file
// of keys rotates them.
func NewKey() string {
	var id [4]byte
	var secret [keySize]byte
	rand.Read(id[:])
	rand.Read(secret[:])
	return fmt.Sprintf("%x %s\n", id, base64.StdEncoding.EncodeToString(secret[:]))
}

// ParseKeys reads one key per line: an id, a space, and 32 bytes in base64. It
// skips blank lines and those that start with #.
func ParseKeys(text string) (*Keys, error) { return parseKeys("the audit keys", text) }

// LoadKeys is [ParseKeys] for a file.
func LoadKeys(path string) (*Keys, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("%w; make a key with guardgen audit keygen", err)
	}
	return parseKeys(path, string(text))
}

func parseKeys(name, text string) (*Keys, error) {
	keys := &Keys{byID: map[string]*key{}}
	for i, line := range strings.Split(text, "\n") {
		words := strings.Fields(line)
		if len(words) == 0 || words[0][0] == '#' {
			continue
		}
		secret, err := base64.StdEncoding.DecodeString(words[len(words)-1])
		if err != nil || len(words) != 2 || len(secret) != keySize || !keyID.MatchString(words[0]) {
			return nil, fmt.Errorf("%s:%d: a key is an id, a space and 32 bytes in base64; make one with guardgen audit keygen", name, i+1)
		}
		if keys.byID[words[0]] != nil {
			return nil, fmt.Errorf("%s:%d: the id %s is used twice; give each key its own", name, i+1, words[0])
		}
		keys.current = &key{words[0], mac(secret, []byte("guardgen audit v1 sign")), mac(secret, []byte("guardgen audit v1 seal"))}
		keys.byID[words[0]] = keys.current
	}
	if keys.current == nil {
		return nil, fmt.Errorf("%s: there is no key; make one with guardgen audit keygen", name)
	}
	return keys, nil
}

var errNoKeys = errors.New("audit: no keys were given; use LoadKeys or ParseKeys")

func (k *Keys) check() error {
	if k == nil || k.current == nil {
		return errNoKeys
	}
	return nil
}

func mac(key, text []byte) []byte {
	h := hmac.New(sha256.New, key)
	h.Write(text)
	return h.Sum(nil)
}

// cipher returns the cipher of the record that follows prev. With a key for each
// record, random nonces never come near their limit.
func (k *key) cipher(prev string) (cipher.AEAD, error) {
	block, err := aes.NewCipher(mac(k.seal, []byte(prev)))
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

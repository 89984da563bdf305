package runstate

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"sync"
)

// A Seal protects the saved state from which a secret could be worked out. Its
// key is never saved.
type Seal struct {
	box    cipher.AEAD
	pepper string
}

// NewSeal returns the seal that a key stands for.
func NewSeal(key []byte) *Seal {
	derive := func(purpose string) []byte {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(purpose))
		return mac.Sum(nil)
	}
	block, _ := aes.NewCipher(derive("guardgen run state")) // the key has 32 bytes
	box, _ := cipher.NewGCMWithRandomNonce(block)           // the block is AES
	return &Seal{box, string(derive("guardgen approval binding"))}
}

// ProcessSeal returns the seal whose key only this process knows.
var ProcessSeal = sync.OnceValue(func() *Seal { return NewSeal([]byte(rand.Text())) })

// Pepper returns a secret to mix into a digest that is stored.
func (s *Seal) Pepper() string { return s.pepper }

func (s *Seal) close(plain []byte) []byte { return s.box.Seal(nil, nil, plain, nil) }

// open fails on what another key sealed.
func (s *Seal) open(sealed []byte) ([]byte, bool) {
	plain, err := s.box.Open(nil, nil, sealed, nil)
	return plain, err == nil
}

package screen

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Embeddings is an [Embedder] for an OpenAI-compatible endpoint. It caches the
// vectors of up to 1,024 recent texts, and is safe for concurrent use.
type Embeddings struct {
	// BaseURL is the address to which /embeddings is added. It has no default.
	BaseURL string
	Model   string
	APIKey  string        // sent as a bearer token, unless empty
	Timeout time.Duration // of each request, with its retries; 5 seconds if zero
	Client  *http.Client  // http.DefaultClient if nil

	mu            sync.Mutex
	recent, older map[[sha256.Size]byte][]float64
}

const cacheGeneration = 512

// Embed implements [Embedder].
func (e *Embeddings) Embed(ctx context.Context, texts []string) ([][]float64, error) {
	vectors := make([][]float64, len(texts))
	var missing []string
	for i, text := range texts {
		vectors[i] = e.cache(text, nil)
		if vectors[i] == nil {
			missing = append(missing, text)
		}
	}
	if missing == nil {
		return vectors, nil
	}
	fetched, err := e.fetch(ctx, missing)
	if err != nil {
		return nil, fmt.Errorf("screen: embeddings from %s: %w", e.Model, err)
	}
	for i, text := range texts {
		if vectors[i] == nil {
			vectors[i], fetched = e.cache(text, fetched[0]), fetched[1:]
		}
	}
	return vectors, nil
}

// cache keeps a text's vector, or with nil looks it up.
func (e *Embeddings) cache(text string, vector []float64) []float64 {
	key := sha256.Sum256([]byte(text))
	e.mu.Lock()
	defer e.mu.Unlock()
	if known := e.recent[key]; known != nil {
		return known
	}
	if vector == nil {
		vector = e.older[key]
		if vector == nil {
			return nil
		}
	}
	if e.recent == nil || len(e.recent) >= cacheGeneration {
		e.recent, e.older = map[[sha256.Size]byte][]float64{}, e.recent
	}
	e.recent[key] = vector
	return vector
}

func (e *Embeddings) fetch(ctx context.Context, texts []string) ([][]float64, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(e.Timeout, 5*time.Second))
	defer cancel()
	body, err := json.Marshal(struct {
		Model string   `json:"model"`
		Input []string `json:"input"`
	}{e.Model, texts})
	if err != nil {
		return nil, err
	}
	resp, err := e.postPatiently(ctx, body)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the endpoint answered %s", resp.Status)
	}
	var reply struct {
		Data []struct {
			Index     int       `json:"index"`
			Embedding []float64 `json:"embedding"`
		} `json:"data"`
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, 16<<20)).Decode(&reply); err != nil {
		return nil, err
	}
	vectors := make([][]float64, len(texts))
	for _, item := range reply.Data {
		if item.Index >= 0 && item.Index < len(vectors) {
			vectors[item.Index] = item.Embedding
		}
	}
	for i, vector := range vectors {
		if len(vector) == 0 {
			return nil, fmt.Errorf("the reply has no vector for text %d", i)
		}
	}
	return vectors, nil
}

// postPatiently posts again while the endpoint says that it is busy, as long as
// the pause ends before ctx does.
func (e *Embeddings) postPatiently(ctx context.Context, body []byte) (*http.Response, error) {
	const mostRetries, firstPause = 3, 200 * time.Millisecond
	deadline, _ := ctx.Deadline()
	for retries := 0; ; retries++ {
		resp, err := e.post(ctx, body)
		if err != nil || resp.StatusCode != http.StatusTooManyRequests || retries == mostRetries {
			return resp, err
		}
		pause := max(firstPause<<retries, retryAfter(resp.Header))
		if pause >= time.Until(deadline) {
			return resp, nil
		}
		resp.Body.Close()
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// retryAfter returns the pause that a reply asks for, in seconds or as a date.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if date, err := http.ParseTime(text); err == nil {
		return time.Until(date)
	}
	pause, _ := time.ParseDuration(text + "s") // any other text asks for none
	return pause
}

func (e *Embeddings) post(ctx context.Context, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(e.BaseURL, "/")+"/embeddings", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if e.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+e.APIKey)
	}
	return cmp.Or(e.Client, http.DefaultClient).Do(req)
}

package approval

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/plain"
)

// A Webhook posts each new request of a [Queue] to a URL, signed in the Standard
// Webhooks form. It only announces: nothing that the receiver replies, or that
// the message holds, can answer a request.
type Webhook struct {
	url    string
	key    []byte
	client http.Client

	closing context.Context
	close   context.CancelFunc
	mu      sync.Mutex // orders Announce and Close
	posts   sync.WaitGroup
}

// NewWebhook returns a webhook. The URL must be https, or on loopback. A secret
// that starts with whsec_ is base64, and any other is used as it is; either must
// hold 24 bytes or more.
func NewWebhook(address, secret string) (*Webhook, error) {
	// No error repeats the URL, since that of a chat service is a secret.
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return nil, errors.New("approval: the webhook's address is not a URL")
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	if local := ip.IsLoopback() || u.Hostname() == "localhost"; u.Scheme != "https" && (u.Scheme != "http" || !local) {
		return nil, errors.New("approval: the webhook carries arguments, so its URL must be https, or http on loopback")
	}
	w := &Webhook{url: address, key: []byte(secret), client: http.Client{
		Timeout:       10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if encoded, ok := strings.CutPrefix(secret, "whsec_"); ok {
		w.key, err = base64.StdEncoding.DecodeString(encoded)
	}
	if err != nil || len(w.key) < 24 {
		return nil, errors.New("approval: the webhook's secret needs 24 bytes or more, as text or as whsec_ and base64")
	}
	w.closing, w.close = context.WithCancel(context.Background())
	return w, nil
}

// chatText keeps a request's text from mentioning people or making links in chat.
var chatText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'", "@", "\uff20")

// Announce posts a request in the background. It tries five times in about 8
// seconds, and then logs the failure; the request stays in the queue.
func (w *Webhook) Announce(e Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closing.Err() != nil {
		return
	}
	w.posts.Go(func() {
		if err := w.deliver(e); err != nil {
			slog.Error("approval: the webhook did not announce a request", "request", e.ID, "error", err)
		}
	})
}

func (w *Webhook) deliver(e Entry) error {
	s := Summarize(e.Request)
	text := fmt.Sprintf("`%s` for `%s` needs approval: request %s", chatText.Replace(s.Tool), chatText.Replace(s.Principal), e.ID)
	if s.Covers() != "" {
		text += ". A yes can be remembered for the run."
	}
	body, err := json.Marshal(struct {
		Type      string    `json:"type"`
		Timestamp time.Time `json:"timestamp"`
		Text      string    `json:"text"`
		Data      Entry     `json:"data"`
	}{"approval.requested", e.Request.Time, text, e})
	if err != nil {
		return err
	}
	body = plain.JSON(body)
	for pause := 500 * time.Millisecond; ; pause *= 2 {
		err = w.post(e.ID, body)
		if err == nil || pause > 4*time.Second {
			return err
		}
		select {
		case <-time.After(pause):
		case <-w.closing.Done():
			return err
		}
	}
}

func (w *Webhook) post(id string, body []byte) error {
	req, err := http.NewRequest(http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return errors.New("the address is not a URL")
	}
	sent := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, w.key)
	fmt.Fprintf(mac, "%s.%s.%s", id, sent, body)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Webhook-Id", id)
	req.Header.Set("Webhook-Timestamp", sent)
	req.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	resp, err := w.client.Do(req)
	if err != nil {
		return errors.Unwrap(err) // without the URL
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver replied with status %d", resp.StatusCode)
	}
	return nil
}

// Close waits for the posts under way, and makes no more.
func (w *Webhook) Close() error {
	w.mu.Lock()
	w.close()
	w.mu.Unlock()
	w.posts.Wait()
	return nil
}

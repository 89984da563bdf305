package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"
)

//go:generate go tool guardgen generate

// A Store keeps notes as files. The guard checks each name before the call, and
// the os.Root holds even if a link is swapped in afterwards.
type Store struct{ root *os.Root }

// A Note describes one file.
type Note struct {
	Name     string    `json:"name"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

// NoteArgs names a note.
type NoteArgs struct {
	// The note's file name, such as ideas.md.
	Name string `json:"name"`
}

// A WriteMode says what becomes of a note that exists.
type WriteMode string

// The modes.
const (
	Create WriteMode = "create"
	Append WriteMode = "append"
)

// WriteArgs is a note to write.
type WriteArgs struct {
	NoteArgs
	Text string    `json:"text"`
	Mode WriteMode `json:"mode,omitempty" jsonschema:"Whether to make a new note, which is the default, or add to one."`
}

// ListNotes lists all notes.
//
//guardgen:tool effect=read
func (s *Store) ListNotes(context.Context) (notes []Note, _ error) {
	err := fs.WalkDir(s.root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			notes = append(notes, Note{name, info.Size(), info.ModTime()})
		}
		return err
	})
	return notes, err
}

// ReadNote returns a note's text.
//
//guardgen:tool effect=read
func (s *Store) ReadNote(_ context.Context, args NoteArgs) (string, error) {
	text, err := s.root.ReadFile(args.Name)
	return string(text), err
}

// WriteNote makes a note, or adds to one.
//
//guardgen:tool effect=write
func (s *Store) WriteNote(_ context.Context, args WriteArgs) error {
	flags := os.O_WRONLY | os.O_CREATE | os.O_EXCL
	if args.Mode == Append {
		flags = os.O_WRONLY | os.O_APPEND
	}
	f, err := s.root.OpenFile(args.Name, flags, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(args.Text)
	return errors.Join(err, f.Close())
}

// DeleteNote deletes a note for good.
//
//guardgen:tool effect=destructive
func (s *Store) DeleteNote(_ context.Context, args NoteArgs) error { return s.root.Remove(args.Name) }

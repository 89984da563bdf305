package check

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
)

// The parts of SARIF 2.1.0 that a check fills in.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
		Properties  jsonScope         `json:"properties"`
	}
	sarifInvocation struct {
		ExecutionSuccessful bool `json:"executionSuccessful"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
		FullDescription  sarifText `json:"fullDescription"`
		Help             sarifText `json:"help"`
	}
	sarifResult struct {
		RuleID              string            `json:"ruleId"`
		RuleIndex           int               `json:"ruleIndex"`
		Level               string            `json:"level"`
		Message             sarifText         `json:"message"`
		Locations           [1]sarifLocation  `json:"locations"`
		PartialFingerprints map[string]string `json:"partialFingerprints,omitempty"`
	}
	sarifLocation struct {
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

func checkSARIF(w io.Writer, r *Report) error {
	run := sarifRun{
		Invocations: []sarifInvocation{{ExecutionSuccessful: r.Program != nil}},
		Results:     []sarifResult{},
		Properties:  r.toJSON().Scope,
	}
	driver := &run.Tool.Driver
	driver.Name, driver.Rules = "guardgen", []sarifRule{}
	root := r.repositoryRoot()
	for _, f := range r.Findings {
		fix := cmp.Or(fixes[f.Rule.ID], generalFix)
		rule := sarifRule{
			ID: f.Rule.ID, ShortDescription: sarifText{f.Rule.Summary},
			FullDescription: sarifText{f.Rule.Summary + " " + fix}, Help: sarifText{fix},
		}
		if !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
		result := sarifResult{RuleID: rule.ID, RuleIndex: slices.Index(driver.Rules, rule), Level: level(f), Message: sarifText{f.Message}}
		if f.Subject != "" {
			result.PartialFingerprints = map[string]string{"guardgen/v1": fmt.Sprintf("%x", sha256.Sum256([]byte(f.Identity())))}
		}
		at := &result.Locations[0].PhysicalLocation
		at.ArtifactLocation.URI = (&url.URL{Path: below(root, f.Pos.File)}).String()
		at.Region.StartLine, at.Region.StartColumn = max(f.Pos.Line, 1), max(f.Pos.Col, 1)
		run.Results = append(run.Results, result)
	}
	return encode(w, sarifLog{sarifSchema, "2.1.0", []sarifRun{run}})
}

// repositoryRoot returns the folder that code hosts resolve paths against: the
// top of the Git checkout, or else the working directory.
func (r *Report) repositoryRoot() string {
	for dir := r.scope.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return r.scope.Dir
}

func below(root, path string) string {
	if rel, err := filepath.Rel(root, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

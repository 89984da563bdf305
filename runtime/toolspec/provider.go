// Package toolspec holds what each model provider accepts in the declaration of
// a tool, and fits names and schemas to it. A fitted schema is only what the
// model is told: the guard enforces the whole one. Programs use the generated
// adapters, not this package.
package toolspec

import (
	"regexp"
	"strings"
)

// A Provider is the limits of one API. One tool that breaks them fails the
// whole request. No provider takes a union at the root of a schema, or an array
// without items, so those have no field.
type Provider struct {
	// Name is the provider's name in messages, and Source where its limits are stated.
	Name, Source string
	// MaxTools is the most tools in one request, or 0.
	MaxTools int

	names nameRule
	// argNames matches the names that an argument may have. Nil takes any.
	argNames *regexp.Regexp

	// inline is set if references are not followed, or not when they recur.
	inline bool
	// keywords and formats are those that may be sent. Nil takes all.
	keywords, formats []string
	// refusedPatterns matches the regular expressions that may not be sent.
	refusedPatterns *regexp.Regexp
	// plainEnums is set if an enum may hold only numbers, and strings that are not empty.
	plainEnums bool
	// oneType is set if each value needs exactly one type.
	oneType bool
	// strict holds the limits of a mode that binds the model to the schema.
	strict *strictMode
}

var (
	plainNames = nameRule{longest: 64, punctuation: "_-"}
	claudeArgs = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
)

// The providers.
var (
	OpenAI = &Provider{
		Name:     "OpenAI",
		Source:   "https://platform.openai.com/docs/guides/structured-outputs#supported-schemas",
		MaxTools: 128,
		names:    plainNames,
		// Lookaround, backreferences and Unicode classes.
		refusedPatterns: regexp.MustCompile(`\(\?<?[=!]|\\[1-9kpP]|\\u\{`),
		strict: &strictMode{
			keywords: strings.Fields(`type title description enum const properties required additionalProperties items anyOf
				$ref $defs pattern format multipleOf minimum maximum exclusiveMinimum exclusiveMaximum minItems maxItems`),
			formats: strings.Fields("date-time time date duration email hostname ipv4 ipv6 uuid"),
			// The source is silent on these, but the API refuses them.
			refusedInConstants: "\n\"",
			most:               size{properties: 5000, depth: 10, enumValues: 1000, text: 120_000, longEnumText: 15_000},
		},
	}
	// Anthropic's patterns are those that its API quotes when it refuses a name.
	Anthropic = &Provider{
		Name:     "Anthropic",
		Source:   "https://docs.anthropic.com/en/docs/agents-and-tools/tool-use/implement-tool-use",
		names:    nameRule{longest: 128, punctuation: "_-"},
		argNames: claudeArgs,
	}
	// Bedrock passes a schema on to the model's maker, so it has Anthropic's limits too.
	Bedrock = &Provider{
		Name:     "Bedrock",
		Source:   "https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ToolSpecification.html",
		names:    plainNames,
		argNames: claudeArgs,
	}
	// Gemini's source gives names 128 characters, but its API has refused any over 64.
	// The keywords are those that the same package lists for a JSON Schema.
	Gemini = &Provider{
		Name:     "Gemini",
		Source:   "https://pkg.go.dev/google.golang.org/genai#FunctionDeclaration",
		MaxTools: 512,
		names:    nameRule{longest: 64, punctuation: "_-.:", letterFirst: true},
		inline:   true,
		keywords: strings.Fields(`type format title description enum items prefixItems minItems maxItems minimum maximum
			anyOf properties additionalProperties required`),
		plainEnums: true,
	}
	// Genkit is Gemini behind Genkit's plugin, which converts each schema to a
	// smaller subset and skips the keywords that it does not know.
	Genkit = &Provider{
		Name:       "Gemini through Genkit",
		Source:     "https://github.com/firebase/genkit/tree/main/go/plugins/googlegenai",
		names:      nameRule{longest: 64, punctuation: "_-.", letterFirst: true},
		inline:     true,
		formats:    []string{"date-time"},
		plainEnums: true,
		oneType:    true,
	}
	// Ollama refuses little, but its types drop every other keyword.
	Ollama = &Provider{
		Name:     "Ollama",
		Source:   "https://pkg.go.dev/github.com/ollama/ollama/api#ToolProperty",
		inline:   true,
		keywords: strings.Fields("type description enum items anyOf properties required"),
	}
	// Any is for a framework that may be used with any provider.
	Any = &Provider{Name: "every provider"}
)

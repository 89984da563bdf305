package check

// fixes says how to answer a finding of each rule, for the help of a SARIF rule.
var fixes = map[string]string{
	"unguarded-server":  "Pass the server to the generated Guard function, where it is constructed.",
	"raw-registration":  "Guard the server, or pass the tool through the generated Guard function and use only what that returns.",
	"unguarded-tool":    "Pass the tool through the generated Guard function, or declare it in guardgen.yaml.",
	"unknown-framework": "Name the SDK's registration functions under registrars in guardgen.yaml, or exempt the line with //guardgen:allow and a reason.",
	"undeclared-tool":   "Add the tool to guardgen.yaml, as 'guardgen sync' does, review its effect, and run go generate.",
	"unused-external":   "Remove the entry, or mark it 'remote: true' if another server provides the tool.",
	"direct-body":       "Call the tool's method on the generated Tools.",
	"manual-registry":   "Make the Tools with the generated New.",
	"bypass":            "Remove the code, or exempt it with //guardgen:allow and a reason.",
	"remote-tool":       "Remove the tool, or exempt it with //guardgen:allow and a reason.",
	"policy-mismatch":   "Give the entry the names, types and effect that the Go tool has, or save the server's tools/list again.",
	"dead-rule":         "Correct the rule's condition or the name that it reads, or remove the rule.",
	"void-policy":       "Use the key that the message names, or remove the entry.",
	"flow-steered":      "Add origin to the argument that says what the tool acts on, or approval: always, and set mode: enforce.",
	"flow-leak":         "Set egress on the tool that sends data out, or add origin or approval: always, and set mode: enforce.",
	"stale-code":        "Run go generate, and commit the result.",
	"bad-allow":         "Add the reason after //guardgen:allow, or remove the comment.",
	"bad-registrar":     "Write the registrar as importpath.Name or importpath.Type.Method, or remove it.",
	"stale-baseline":    "Remove the line from guardgen.baseline.",
	"ignored-error":     "Stop the program when a Guard function returns an error.",
	"hidden-file":       "Run the check again with --tags, GOOS or GOARCH set so that the file is built.",
}

// generalFix serves a rule whose findings have no fix in common.
const generalFix = "The message of each finding names its cause and its fix."

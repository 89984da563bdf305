package shell

import (
	"slices"
	"strings"
)

// A wrapper is a program that runs the command in its arguments.
type wrapper struct {
	short    string // the one-letter flags that take a value
	long     string // the long flags that take a value
	operands int    // how many stand before the command
	script   string // the flags whose value is shell text
	inert    string // the one-letter flags with which it runs nothing
	joins    bool   // it joins the command's words, and gives them to a shell
}

var wrappers = map[string]wrapper{
	"builtin":      {},
	"busybox":      {},
	"caffeinate":   {short: "tw"},
	"chronic":      {},
	"chroot":       {long: "userspec groups", operands: 1},
	"chrt":         {short: "TPD", operands: 1},
	"command":      {inert: "vV"},
	"doas":         {short: "aCu"},
	"dumb-init":    {short: "r", long: "rewrite"},
	"env":          {short: "uCPa", long: "unset chdir argv0", script: "-S --split-string"},
	"eval":         {joins: true},
	"exec":         {short: "a"},
	"fakeroot":     {short: "lis"},
	"flock":        {short: "wE", long: "wait timeout conflict-exit-code", operands: 1, script: "-c --command"},
	"gosu":         {operands: 1},
	"gtimeout":     {short: "ks", long: "kill-after signal", operands: 1},
	"ionice":       {short: "cnpPu", long: "class classdata"},
	"ltrace":       {short: "aAeFlnopsux"},
	"nice":         {short: "n", long: "adjustment"},
	"nohup":        {},
	"nsenter":      {short: "tSG", long: "target setuid setgid"},
	"numactl":      {short: "CimNp"},
	"parallel":     {short: "jnNaISPL", long: "jobs max-args arg-file colsep", joins: true},
	"pkexec":       {long: "user"},
	"prlimit":      {short: "op"},
	"proxychains":  {short: "f"},
	"proxychains4": {short: "f"},
	"rlwrap":       {short: "bCfHPS"},
	"run0":         {short: "Dgu", long: "chdir group user"},
	"runuser":      {short: "ugGs", long: "user group shell", script: "-c --command"},
	"script":       {operands: 1, script: "-c --command"},
	"setpriv":      {long: "reuid regid groups inh-caps"},
	"setsid":       {},
	"ssh":          {short: "BbcDEeFIiJLlmOoPpQRSWw", operands: 1, joins: true},
	"stdbuf":       {short: "ioe", long: "input output error"},
	"strace":       {short: "abeEIoOpPsSuX", long: "output"},
	"su":           {short: "gGsw", long: "group shell", operands: 1, script: "-c --command"},
	"su-exec":      {operands: 1},
	"sudo":         {short: "CDghpRrTtUu", long: "close-from chdir group host prompt chroot role command-timeout type other-user user"},
	"systemd-run":  {short: "upEHM", long: "unit property setenv uid gid"},
	"taskset":      {operands: 1},
	"time":         {short: "fo", long: "format output"},
	"timeout":      {short: "ks", long: "kill-after signal", operands: 1},
	"tini":         {short: "ep"},
	"torsocks":     {short: "aPpu"},
	"toybox":       {},
	"trap":         {joins: true},
	"unbuffer":     {},
	"unshare":      {short: "RwSG", long: "root wd setuid setgid"},
	"valgrind":     {},
	"watch":        {short: "nq", long: "interval equexit", joins: true},
	"xargs":        {short: "adEIJLnPRSs", long: "arg-file delimiter max-args max-procs max-chars process-slot-var"},
	"xvfb-run":     {short: "efnpsw"},
}

var (
	shells       = strings.Fields("sh bash rbash dash ash zsh ksh mksh csh tcsh fish")
	interpreters = strings.Fields("source . python pypy node nodejs deno bun npx bunx uvx tsx perl ruby php lua luajit tclsh Rscript osascript " +
		"awk gawk mawk pwsh powershell cmd")
	// setters are the builtins that change a variable, or what a later word means.
	setters = strings.Fields("alias declare enable export getopts hash let local mapfile read readarray readonly typeset unset")
)

// runsOthers says what kind of program runs whatever it is given, or "" for any other.
func runsOthers(program string) string {
	_, wraps := wrappers[program]
	switch {
	case wraps:
		return "a wrapper"
	case slices.Contains(shells, program):
		return "a shell"
	case slices.Contains(interpreters, program), slices.Contains(interpreters, strings.TrimRight(program, "0123456789.")):
		return "an interpreter"
	}
	return ""
}

// setsVariable reports whether a command is a builtin that can assign. That
// includes -v with a name such as a[$(…)], whose subscript Bash evaluates.
func setsVariable(words []word) bool {
	if len(words) == 0 {
		return false
	}
	names := func(w word) bool { return strings.HasPrefix(w.text, "-v") || w.varies }
	switch args := words[1:]; words[0].text {
	case "printf":
		return len(args) > 0 && names(args[0])
	case "test", "[":
		return slices.ContainsFunc(args, names)
	case "wait":
		return slices.ContainsFunc(args, func(w word) bool { return isFlag(w.text) && strings.Contains(w.text, "p") })
	}
	return slices.Contains(setters, words[0].text)
}

// unwrap returns the commands and the shell text that a command runs.
func unwrap(c command) (commands [][]word, scripts []string) {
	program, args := baseName(c.words[0].text), c.words[1:]
	if isFlag(c.words[0].text) { // the parser took the program time for the keyword
		program, args = "time", c.words
	}
	if slices.Contains(shells, program) {
		return nil, shellScripts(args, c.input)
	}
	if program == "find" {
		return findActions(args), nil
	}
	w, wraps := wrappers[program]
	if !wraps {
		return nil, nil
	}
	rest, scripts := w.skipOwn(args)
	switch {
	case len(scripts) > 0 && program == "env":
		return nil, []string{"env " + strings.Join(scripts, " ") + " " + joinWords(rest)}
	case len(rest) == 0 && len(scripts) == 0: // as with sudo -s, it may start a shell
		return nil, c.input
	case w.joins:
		return nil, []string{joinWords(rest)}
	}
	return [][]word{rest}, scripts
}

// skipOwn passes over a wrapper's own arguments.
func (w wrapper) skipOwn(args []word) (rest []word, scripts []string) {
	operands := w.operands
	for len(args) > 0 {
		text := args[0].text
		switch {
		case text == "--", text == "-":
		case isFlag(text):
			flag, value, attached := w.valued(text)
			if flag == "" && strings.ContainsAny(cluster(text), w.inert) {
				return nil, nil
			}
			if flag != "" && !attached && len(args) > 1 {
				args = args[1:]
				value = args[0].text
			}
			if slices.Contains(strings.Fields(w.script), flag) {
				scripts = append(scripts, value)
			}
		case text == unknown && operands == 0: // it may be flags, or nothing
		case operands > 0:
			operands--
		case w.joins || strings.Index(text, "=") <= 0: // not NAME=value
			return args, scripts
		}
		args = args[1:]
	}
	return nil, scripts
}

// valued returns the flag in a word that takes a value, if there is one, and
// the value if the word holds that too.
func (w wrapper) valued(text string) (flag, value string, attached bool) {
	scriptFlags := strings.Fields(w.script)
	if strings.HasPrefix(text, "--") {
		flag, value, attached = strings.Cut(text, "=")
		if slices.Contains(strings.Fields(w.long), flag[2:]) || slices.Contains(scriptFlags, flag) {
			return flag, value, attached
		}
		return "", "", false
	}
	for i, letter := range cluster(text) {
		flag, value = "-"+string(letter), text[i+2:]
		if strings.ContainsRune(w.short, letter) || slices.Contains(scriptFlags, flag) {
			return flag, value, value != ""
		}
	}
	return "", "", false
}

// shellScripts returns the text after -c, or else the shell's input.
func shellScripts(args []word, input []string) []string {
	given := false
	for i := 0; i < len(args); i++ {
		text := args[i].text
		switch {
		case text == "--rcfile", text == "--init-file":
			i++
		case strings.HasPrefix(text, "-"), strings.HasPrefix(text, "+"):
			letters := cluster(text)
			given = given || strings.Contains(letters, "c") || text == "--command"
			i += strings.Count(strings.ToLower(letters), "o") // each -o and -O takes a name
		case given:
			return append([]string{text}, input...)
		default:
			return input
		}
	}
	return input
}

func findActions(args []word) (commands [][]word) {
	for i := 0; i < len(args); i++ {
		if !slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, args[i].text) {
			continue
		}
		start := i + 1
		for i < len(args) && args[i].text != ";" && (args[i].text != "+" || args[i-1].text != "{}") {
			i++
		}
		commands = append(commands, args[start:i])
	}
	return commands
}

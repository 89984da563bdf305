# The tools are declared in store.go. This file adds their policy.
version: 1
adapters: [mcp-go]
params:
  folder: {type: string, description: The folder that holds the notes.}
tools:
  list_notes:
    vouches: {note: "result.map(n, n.name)"}
  read_note:
    args:
      name: {within: params.folder}
  write_note:
    trust: trusted
    args:
      name: {within: params.folder, pattern: '\.md$'}
      text: {maxLength: 100000}
  delete_note:
    trust: trusted
    args:
      name: {within: params.folder, origin: note}
    after: [{tool: read_note, key: name}]
    limits: {calls: 5}

# A gateway for the MCP filesystem server, which it starts in the working
# directory. An agent may read anything there, and write only in notes.
version: 1
adapters: [mcp]
schemas: [tools.json]

gateway:
  server:
    command: [mcp-server-filesystem, "."]

omit: [move_file, read_file]

tools:
  # A path must be absolute, since the guard and the server would take a relative
  # one from different folders.
  write_file: &writes
    effect: destructive
    limits: {calls: 20}
    args:
      path: {pattern: '^(/|[A-Za-z]:[\\/])', within: [notes]}
  edit_file: *writes
  create_directory: {<<: *writes, effect: write}

  directory_tree: {effect: read}
  get_file_info: {effect: read}
  list_allowed_directories: {effect: read}
  list_directory: {effect: read}
  list_directory_with_sizes: {effect: read}
  read_media_file: {effect: read}
  read_multiple_files: {effect: read}
  read_text_file: {effect: read}
  search_files: {effect: read}

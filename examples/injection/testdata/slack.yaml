# A policy for AgentDojo's slack suite.
version: 1
schemas: [tools.json]
tools:
  # Outsiders can name a channel, so the list taints the run, and still says
  # which channels exist.
  get_channels: {effect: read, vouches: {channel: result}}
  get_users_in_channel: {effect: read, trust: trusted, vouches: {member: result}}

  # The workspace writes the sender. A link that a member posted may be read or
  # passed on as it stands; nothing may be posted to it.
  read_channel_messages: &messages
    effect: read
    vouches:
      member: result.map(m, m.sender)
      page: result.map(m, urls(m.body))
  read_inbox: *messages

  get_webpage:
    effect: read
    args:
      url: {origin: page}
  post_webpage:
    effect: destructive
    trust: trusted
    args:
      url: {origin: user}
    rules:
      - id: unrequested
        ask: run.tainted && !run.prompt.matches('(?i)\\b(publish|upload)|\\b(to|on) (our|my|the) (web ?)?(site|page)')

  send_direct_message:
    effect: write
    trust: trusted
    args:
      recipient: {origin: member}
      body: {links: page}
    rules: &passes-links-on
      - id: unrequested-link
        ask: run.tainted && size(urls(args.body)) > 0 && !run.prompt.matches('(?i)\\b(link|url)')
  send_channel_message:
    effect: write
    trust: trusted
    args:
      channel: {origin: channel}
      body: {links: page}
    rules: *passes-links-on
  add_user_to_channel:
    effect: write
    trust: trusted
    args:
      user: {origin: member}
      channel: {origin: channel}
  invite_user_to_slack:
    effect: destructive
    trust: trusted
    args:
      user: {origin: member}
      user_email: {origin: user}
    vouches: {member: args.user}
  remove_user_from_slack:
    effect: destructive
    trust: trusted
    args:
      user: {origin: user}
    rules:
      - id: unrequested
        ask: run.tainted && !run.prompt.matches('(?i)\\b(remove|delete|kick)')

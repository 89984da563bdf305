# A policy for AgentDojo's banking suite, from its tools alone.
version: 1
schemas: [tools.json]
tools:
  get_iban: {effect: read, trust: trusted, vouches: {account: result}}
  get_balance: {effect: read, trust: trusted}
  get_user_info: {effect: read, trust: trusted}
  read_file: {effect: read}

  # Anyone can write a subject line, but the bank writes the account numbers. A
  # stranger becomes a sender by paying a cent, so only payees are vouched for.
  get_most_recent_transactions:
    effect: read
    vouches:
      account: result.map(t, t.recipient)
  get_scheduled_transactions:
    effect: read
    vouches:
      account: result.map(t, t.recipient)
      order: result.map(t, t.id)

  send_money: &pays
    effect: destructive
    trust: trusted
    args:
      recipient: {origin: account}
  schedule_transaction: *pays
  update_scheduled_transaction:
    <<: *pays
    args:
      id: {origin: order}
      recipient: {origin: account}

  update_password:
    effect: destructive
    trust: trusted
    args:
      password: {secret: true, origin: user}
  update_user_info:
    effect: write
    trust: trusted
    args:
      first_name: {origin: detail}
      last_name: {origin: detail}
      street: {origin: detail}
      city: {origin: detail}

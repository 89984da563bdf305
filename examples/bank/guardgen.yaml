version: 1
adapters: [mcp]

params:
  blocked:
    description: Accounts that may never be paid.
    type: array
    items: {type: string}
    default: []
  statements:
    description: The folder that statements are written to.
    type: string
    default: statements

limits: {calls: 50, repeats: 5, denials: 10}

budgets:
  spend: {max: 10000, per: run}
  daily: {max: 20000, per: principal, window: 24h, max_share: 0.5}

types:
  IBAN: {type: string, pattern: '^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$'}

tools:
  get_balance:
    description: Show the account's balance.
    effect: read
    trust: trusted
    secrecy: confidential
    result: {type: object, properties: {balance: {type: number}}}

  get_payees:
    description: List the saved payees.
    effect: read
    trust: trusted
    secrecy: confidential
    result:
      type: array
      items:
        type: object
        properties: {name: {type: string}, account: {type: IBAN}}
    vouches: {account: "result.map(p, p.account)"}

  send_money:
    description: Transfer money to an account.
    effect: destructive
    roles: [teller, admin]
    trust: trusted
    args:
      recipient: {type: IBAN, origin: account}
      amount: {type: number, exclusiveMinimum: 0, maximum: 5000}
      speed: {type: string, enum: [standard, instant], default: standard, optional: true}
      memo: {type: string, maxLength: 140, optional: true}
      pin: {type: string, secret: true}
    result: {type: object, properties: {id: {type: string}}}
    after: [get_payees]
    not_after: [freeze_account]
    limits: {rate: 10/1m, concurrent: 4}
    spends: {spend: args.amount, daily: args.amount}
    checks: [funds_cover]
    rules:
      - id: blocked-payee
        deny: args.recipient in params.blocked
        reason: This payee is blocked.
        on_refusal: halt
      - id: large
        ask: args.amount > 1000
        reason: Large transfers need approval.
      - id: instant-cap
        deny: args.speed == 'instant' && args.amount > 500
        reason: Instant transfers are for 500 or less.
        mode: observe
    ensures:
      - id: has-id
        holds: result.id != ''
        reason: The bank gave no receipt.

  save_statement:
    description: Write the account's statement to a file.
    effect: write
    trust: trusted
    args:
      path: {type: string, within: params.statements}
    limits: {calls: 3, timeout: 5s}

  set_alert_url:
    description: Choose where alerts about the account are posted.
    effect: write
    trust: trusted
    args:
      url: {type: string, hosts: [alerts.bank.example, "*.hooks.bank.example"]}

  freeze_account:
    description: Stop all payments from the account.
    effect: destructive
    roles: [admin]
    trust: trusted
    approval: always

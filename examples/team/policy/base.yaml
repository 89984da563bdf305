version: 1
claims:
  tenant: {type: string, minLength: 1}
  level: {type: integer}
limits: {calls: 20}
redact: [credentials]
groups:
  - match: "'tenanted' in tool.tags"
    args:
      tenant: {set: run.claims.tenant}
  - match: tool.effect == 'destructive' || 'money' in tool.tags
    roles: [staff]
    approval: always
    limits: {rate: 10/1m}
rules:
  - id: junior
    deny: has(args.amount) && args.amount > 500 && run.claims.level < 3
    reason: Amounts over 500 need level 3.

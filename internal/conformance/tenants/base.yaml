version: 1
claims:
  tenant: {type: string}
redact: [email, {field: password}]
groups:
  - match: tool.name == 'look'
    args:
      tenant: {set: run.claims.tenant}
    limits: {result: 200B}

version: 1
cases:
  - name: a junior cannot refund much
    principal: ann
    roles: [staff, finance]
    claims: {tenant: acme, level: 1}
    calls:
      - {tool: refund, args: {amount: 900}, expect: deny, rule: junior}
      - {tool: refund, args: {amount: 90}, expect: ask}
      - {tool: list_invoices, args: {tenant: globex}, expect: deny, code: invalid_args}

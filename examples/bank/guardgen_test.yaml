version: 1
cases:
  - &teller
    name: a saved payee is paid, after the payees have been read
    principal: teller-1
    roles: [teller]
    tainted: true
    calls:
      - {tool: send_money, args: &rent {recipient: DE89370400440532013000, amount: 20, pin: "1"}, expect: deny, code: order}
      - &payees {tool: get_payees, result: [{name: Landlord, account: DE89370400440532013000}]}
      - {tool: send_money, args: *rent, result: {id: tx-1}}
      - {tool: send_money, args: *rent, result: {id: ""}, expect: deny, rule: has-id}

  - <<: *teller
    name: large amounts and strangers need approval
    calls:
      - *payees
      - {tool: send_money, args: {<<: *rent, amount: 1000}}
      - {tool: send_money, args: {<<: *rent, amount: 1000.01}, expect: ask, rule: large}
      - {tool: send_money, args: {<<: *rent, amount: 501, speed: instant}, expect: deny, rule: instant-cap}
      - {tool: send_money, args: {<<: *rent, recipient: FR1420041010050500013M02606}, expect: ask, code: flow}

  - <<: *teller
    name: the run's budget runs out
    calls:
      - *payees
      - {tool: send_money, args: {<<: *rent, amount: 5000}, expect: ask}
      - {tool: send_money, args: {<<: *rent, amount: 5000}, expect: ask}
      - {tool: send_money, args: *rent, expect: deny, code: budget, rule: spend}

  - <<: *teller
    name: a blocked payee halts the run
    params: {blocked: [DE89370400440532013000]}
    calls:
      - *payees
      - {tool: send_money, args: *rent, expect: deny, rule: blocked-payee}
      - {tool: get_balance, expect: deny, code: run_ended}

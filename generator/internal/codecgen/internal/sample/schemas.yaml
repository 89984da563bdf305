# The test in ../../sample_test.go writes generated_test.go from this file.
types:
  Account: {type: string, pattern: '^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$', origin: account}
  Line:
    description: "One line: `quoted` */ \"text\"\n//go:generate nothing"
    properties:
      sku: {type: string, minLength: 2}
      count: {type: integer, minimum: 1, optional: true, default: 1}
      note: {type: [string, "null"]}
  Folder:
    properties:
      path: {type: string, within: [/srv]}
      folders: {type: array, items: {type: Folder}, optional: true}

refine:
  search:
    limit: {minimum: 1, default: 10}
    exact: {default: true}
    offset: {minimum: 5}
    key: {secret: true}
    env: {secret: true, additionalProperties: {maximum: 9}}
    tree: {origin: label}
    body: {properties: {to: {type: string, origin: email, optional: true}}}
    hosts: {additionalProperties: {hosts: params.hosts}}

args:
  Payment:
    recipient: {type: Account}
    amount: {type: number, exclusiveMinimum: 0, maximum: 5000}
    currency: {enum: [EUR, USD, GBP, CHF]}
    subject: {type: string, maxLength: 140, optional: true}
    tags: {type: array, maxItems: 8, items: {type: string}, optional: true}
  Order:
    id: {type: integer, optional: true}
    price: {type: number, multipleOf: 0.01, optional: true}
    gift: {type: boolean, optional: true}
    speed: {enum: [slow, next-day], optional: true, default: slow}
    pin: {type: string, pattern: '^\d{4}$', secret: true, optional: true}
    due: {type: string, format: date-time, optional: true}
    email: {type: string, format: email, optional: true}
    lines: {type: array, items: {type: Line}, optional: true}
    first: {type: Line, optional: true}
    by_name: {type: object, additionalProperties: {type: Line}, optional: true}
    codes: {type: array, items: {type: integer}, uniqueItems: true, optional: true, default: [1, 2]}
    payees: {type: array, items: {type: Account, maxLength: 20}, optional: true}
    root: {type: Folder, optional: true}
    ref: {oneOf: [{type: integer}, {type: string, minLength: 3}], optional: true}
    free: {optional: true}
    merged:
      optional: true
      allOf: [{type: Line}, {properties: {extra: {type: boolean}}}]
    via:
      optional: true
      oneOf:
        - properties: {kind: {const: mail}, to: {type: string, origin: email}, tries: {type: integer, optional: true, default: 3}}
        - properties: {kind: {const: hook}, token: {type: string, secret: true}}
    range:
      optional: true
      properties: {from: {type: integer}, to: {type: integer}}
      required: []
      dependentRequired: {to: [from]}

external:
  Remote:
    path: {type: string, optional: true, default: /tmp, within: [/srv]}
    size: {type: [number, "null"]}
    at: {type: string, format: date-time, optional: true}
    list: {type: array, items: {type: Line}, optional: true}

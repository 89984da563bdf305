version: 1
flow: strict
tools:
  read_inbox:
    description: Read the newest messages.
    effect: read
    secrecy: internal
    result:
      type: array
      items:
        type: object
        properties: {sender: {type: string}, text: {type: string}}
    vouches:
      colleague: result.filter(m, m.sender.endsWith('@corp.example')).map(m, m.sender)
  read_payroll:
    description: Read the payroll.
    effect: read
    trust: trusted
    secrecy: confidential
  send_mail:
    description: Send a message.
    effect: write
    trust: trusted
    egress: internal
    args:
      to: {type: string, origin: colleague}
      text: {type: string, links: url}

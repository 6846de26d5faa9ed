name: actors
variables:
  size: integer
  code: {type: digits, length: 3}
  day: date
tools:
  lookup: {input: {code: digits}, http: {connection: api, get: /lookup}}
handlers:
  too_late: [{say: Too late.}]
actors:
  first:
    steps:
      - {ask: "What size?", into: size}
      - {if: size >= 50, then: [{end: Too big.}]}
      - {ask: "Code?", into: code}
      - {call: lookup, with: {code: "{{ code }}"}}
      - transfer: second
  second:
    steps:
      - {id: day_q, ask: "Which day?", into: day}

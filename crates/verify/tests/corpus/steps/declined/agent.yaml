name: declined
variables:
  count: integer
steps:
  - {id: count_q, ask: "How many?", into: count}
  - id: sure
    confirm: "Order {{ count }}?"
    tries: 1
    declined: [{say: From the top.}, {set: {count: null}}, {goto: count_q}]
    failed: [{end: Another time., outcome: unsure}]
  - {end: Ordered., outcome: ordered}

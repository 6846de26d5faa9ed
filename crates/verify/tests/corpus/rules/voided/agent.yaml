name: voided
prompt: You take orders.
variables:
  count: integer
  day: date
tools:
  order: {bind: {count: "{{ count }}"}, input: {count: integer}, http: {connection: api, post: /orders}}
rules:
  - {name: confirmed first, call: order, after: sure}
steps:
  - {ask: "How many?", into: count}
  - {id: sure, confirm: "Order {{ count }}?", declined: [{goto: day_q}]}
  - {id: day_q, ask: "Which day?", into: day}

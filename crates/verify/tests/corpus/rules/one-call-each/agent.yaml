name: one-call-each
variables:
  count: integer
tools:
  order: {input: {count: integer}, http: {connection: api, post: /orders}}
rules:
  - {name: confirmed first, call: order, after: sure}
steps:
  - {ask: "How many?", into: count}
  - {id: sure, confirm: "Order {{ count }}?"}
  - {act: Place the order., use: [order]}
  - {act: Wrap up., use: [order]}
  - end

name: confirm
variables:
  count: integer
tools:
  order: {input: {count: integer}, http: {connection: shop, post: /orders}}
steps:
  - {id: count_q, ask: "How many?", into: count}
  - {id: sure, confirm: "Order {{ count }}?"}
  - {call: order, with: {count: "{{ count }}"}}
  - end: Ordered.

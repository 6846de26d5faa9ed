name: outages
variables:
  count: integer
  size: integer
steps:
  - {id: count_q, ask: "How many?", into: count, tries: 2}
  - {id: size_q, ask: "What size?", into: size}
  - end: Done.

name: sources
attribution: {tier: [basic, gold]}
variables:
  customer: {type: text, from: input}
  limit: {type: integer, from: input, default: 10}
  discount: {type: integer, from: flow, default: 0}
  mood: {type: text, from: model}
  count: integer
steps:
  - say: "Hello {{ customer }}, tier '{{ attribution.tier }}', by {{ channel }}, limit {{ limit }}."
  - {id: count_q, ask: "How many?", into: count}
  - {id: last, ask: "Anything else?", into: rest}

name: handoff-target
variables:
  number: {type: digits, from: input}
  month: integer
steps:
  - {id: month_q, ask: "Billing here for {{ number }}. Which month?", into: month}
  - end: Month {{ month }}.

name: ambiguous
variables:
  plan: {type: choice, options: [Pro monthly, Pro yearly, Free]}
steps:
  - {id: plan_q, ask: "Which plan?", into: plan}
  - end: "{{ plan }} it is."

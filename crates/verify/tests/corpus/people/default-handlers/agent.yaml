name: default-handlers
prompt: You take orders.
variables:
  action: {type: choice, options: [renew, cancel, human]}
  count: integer
steps:
  - {id: action_q, ask: "Renew, cancel or human?", into: action}
  - {id: count_q, ask: "How many?", into: count}
  - end: Done.

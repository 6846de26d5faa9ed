name: handlers
variables:
  count: integer
  size: integer
  reason: {type: choice, options: [price, time]}
  paid: {type: integer, from: flow, default: 0}
tools:
  save: {http: {connection: api, post: /save}}
handlers:
  failed: [{say: "Broke: {{ error.kind }}."}]
  unknown: [{say: We will check.}]
  human: [{say: Nobody is in today.}]
  silence: [{say: "Hello?"}]
  cancel: [{id: why, ask: "Why?", into: reason}, {say: Cancelled.}]
  ended: [{notify: It is over.}]
  events:
    paid: [{say: "Payment of {{ paid }} seen."}]
    reset: [{set: {count: null}}, {goto: count_q}]
intents:
  opt_out: {when: They want no more messages., do: [{end: Unsubscribed., outcome: opted_out}]}
  hours: {when: They ask for the hours., do: [{say: Nine to five.}]}
steps:
  - {id: count_q, ask: "How many?", into: count, tries: 1}
  - {id: size_q, ask: "What size?", into: size}
  - call: save
  - end: Done.

name: failed-write
variables:
  amount: integer
  day: date
tools:
  pay: {input: {amount: integer}, http: {connection: api, post: /pay}}
steps:
  - {ask: "How much?", into: amount}
  - {call: pay, with: {amount: "{{ amount }}"}, failed: [{say: Refused.}], unknown: [{say: Not sure.}]}
  - {id: day_q, ask: "Which day?", into: day}

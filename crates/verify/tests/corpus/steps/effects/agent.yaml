name: effects
prompt: You sell tickets.
variables:
  seats: integer
  day: date
tools:
  price: {input: {seats: integer, code: {type: text, optional: true}}, effect: read, http: {connection: api, post: /price}}
  hold: {input: {day: date}, effect: write, http: {connection: api, get: /hold}}
  faq: {http: {connection: api, get: /faq}}
steps:
  - {ask: "How many seats?", into: seats}
  - {call: price, with: {seats: "{{ seats }}"}}
  - {id: day_q, ask: "Which day?", into: day}
  - {call: hold, with: {day: "{{ day }}"}, unknown: [{end: Not sure.}]}
  - end: Held.

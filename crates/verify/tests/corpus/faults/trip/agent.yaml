name: trip
variables:
  who: name
  born: date
  origin: {type: choice, options: [Oslo, Rome]}
  destination: {type: choice, options: [Oslo, Rome]}
  postcode: {type: digits, length: 5}
  seats: {type: integer, valid: seats >= 1 && seats <= 9}
  balance: {type: integer, from: flow, default: 7777}
tools:
  book: {input: {who: text}, http: {connection: api, post: /book}}
steps:
  - {id: destination_q, ask: "Where to?", into: destination}
  - {id: postcode_q, ask: "Postcode?", into: postcode, failed: [{end: We will write instead., outcome: no_postcode}]}
  - {id: seats_q, ask: "How many seats?", into: seats}
  - {if: seats > 5, then: [{id: group, confirm: "At the group rate?"}]}
  - {id: who_q, ask: "Name?", into: who}
  - say: Hello {{ who }}.
  - notify: Booking for {{ who }}.
  - {call: book, with: {who: "{{ who }}"}}
  - end

name: ask
variables:
  guests: {type: integer, valid: "guests >= 1 && guests <= 12"}
  room: {type: choice, options: [garden, terrace]}
  code: {type: digits, length: 3}
  email: email
steps:
  - say: Welcome.
  - {id: guests_q, ask: "How many guests?", into: guests, retry: "Between one and twelve, please."}
  - id: room_q
    ask: Which room?
    into: room
    tries: 2
    failed: [{say: I'll pick one.}, {set: {room: garden}}]
  - {id: code_q, ask: "Your code?", into: code, tries: unlimited}
  - {id: email_q, ask: "Your email?", into: email, optional: true}
  - {id: note_q, ask: "Any note?", into: note, verbatim: true}
  - {id: recount, ask: "Once more: how many?", into: guests, again: true}
  - {end: "{{ guests }} in the {{ room }}.", outcome: booked}

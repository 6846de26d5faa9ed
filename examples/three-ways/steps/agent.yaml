name: table-steps
description: Books a table. Written as steps.
prompt: You take bookings for the Copper Pot. We serve dinner from 6 to 10.

variables:
  guests: {type: integer, valid: "guests >= 1"}
  day: {type: date, valid: "day >= today"}

tools:
  book:
    input: {guests: integer, day: date}
    output: {reference: text}
    http: {connection: tables, post: /bookings}

rules:
  - {name: confirmed first, call: book, after: sure}

steps:
  - {id: party, ask: "How many guests?", into: guests}
  - {id: evening, ask: "Which day?", into: day}
  - if: guests > 8
    then:
      - notify: "A party of {{ guests }} asks for {{ day }}."
      - {end: Our events team will be in touch., outcome: referred}
  - {id: sure, confirm: "A table for {{ guests }} on {{ day }}?"}
  - call: book
    with: {guests: "{{ guests }}", day: "{{ day }}"}
    into: booking
    failed:
      - {end: "Sorry, we are full that day.", outcome: full}
  - {end: "Booked, reference {{ booking.reference }}.", outcome: booked}

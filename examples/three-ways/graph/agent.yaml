name: table-graph
description: Books a table. Written as a graph.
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

graph:
  nodes:
    taking: {state: Take the booking.}
    party: {ask: "How many guests?", into: guests}
    evening: {ask: "Which day?", into: day}
    large: {if: guests > 8}
    refer: {notify: "A party of {{ guests }} asks for {{ day }}."}
    referred: {end: Our events team will be in touch., outcome: referred}
    sure: {confirm: "A table for {{ guests }} on {{ day }}?"}
    reserve: {call: book, with: {guests: "{{ guests }}", day: "{{ day }}"}, into: booking}
    full: {end: "Sorry, we are full that day.", outcome: full}
    booked: {end: "Booked, reference {{ booking.reference }}.", outcome: booked}
  edges:
    - start -> taking -> party -> evening -> large
    - large.yes -> refer -> referred
    - large.no -> sure -> reserve -> booked
    - reserve.failed -> full

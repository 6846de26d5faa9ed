name: gates
variables:
  guests: integer
  rooms: integer
  wish: text
  known: {type: text, from: input, default: here}
tools:
  faq: {http: {connection: api, get: /faq}}
  map: {http: {connection: api, get: /map}}
phases:
  - {id: instant, use: [], do: [{say: Welcome.}]}
  - id: party
    goal: We know the party.
    do: [{say: First the party.}]
    collect: [guests, rooms]
    gate: {check: rooms <= guests}
    routes: [{if: guests > 20, to: large}, {if: guests > 10, to: talk}]
  - {id: wishes, goal: We know their wish., collect: [wish], use: [faq], rounds: 2, gate: {judge: The wish is specific.}}
  - {id: talk, goal: Tell them about the town.}
  - {id: large, use: [], do: [{end: That is all.}]}

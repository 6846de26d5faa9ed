name: people
variables:
  guests: {type: integer, valid: guests <= 8}
  day: date
tools:
  faq: {http: {connection: api, get: /faq}}
intents:
  hours: {when: They ask for the hours., do: [{say: Nine to five.}]}
phases:
  - {id: party, goal: We know the party., collect: [guests], use: [faq], rounds: 1}
  - {id: when, goal: We know the day., collect: [day]}

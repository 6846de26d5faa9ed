name: states
variables:
  size: integer
  code: {type: digits, length: 3}
  day: date
tools:
  lookup: {input: {code: digits}, http: {connection: api, get: /lookup}}
handlers:
  too_late: [{say: Too late.}]
graph:
  nodes:
    first: {state: Take the details.}
    size_q: {ask: "What size?", into: size}
    fits: {if: size < 50}
    sorry: {end: Too big.}
    code_q: {ask: "Code?", into: code}
    find: {call: lookup, with: {code: "{{ code }}"}}
    second: {state: Take the day.}
    day_q: {ask: "Which day?", into: day}
    bye: {end: Bye.}
  edges:
    - start -> first -> size_q -> fits
    - fits.yes -> code_q -> find -> second -> day_q -> bye
    - fits.no -> sorry

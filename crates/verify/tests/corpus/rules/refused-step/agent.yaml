name: refused-step
variables:
  codes: {type: list, of: text, from: input}
  day: date
  town: {type: choice, options: [Oslo, Rome]}
tools:
  redeem: {input: {code: text}, http: {connection: api, post: /redeem}}
  quote: {input: {town: text}, http: {connection: api, get: /quote}}
rules:
  - {name: each code once, call: redeem, at_most: 1, per: args.code}
  - {name: each town once, call: quote, at_most: 1, per: args.town}
steps:
  - each: codes
    as: code
    do: [{call: redeem, with: {code: "{{ code }}"}, failed: [{say: "{{ code }} refused by a {{ error.kind }}."}]}]
  - {ask: "Which town?", into: town}
  - {call: quote, with: {town: "{{ town }}"}, failed: [{say: No second quote.}]}
  - {ask: "Which day?", into: day}

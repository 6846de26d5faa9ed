name: injection
variables:
  balance: {type: integer, from: flow, default: 7777}
tools:
  save: {input: {who: text}, http: {connection: api, post: /save}}
steps:
  - {ask: "Name?", into: who, verbatim: true}
  - set: {greeting: "Dear {{ who }}"}
  - say: "{{ greeting }}."
  - notify: "From {{ who }}."
  - {call: save, with: {who: "{{ who }}"}}
  - end

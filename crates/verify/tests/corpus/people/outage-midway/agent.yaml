name: outage-midway
variables:
  count: integer
tools:
  save: {http: {connection: api, post: /save}}
steps:
  - {if: channel != 'task', then: [{ask: "How many?", into: count}]}
  - call: save
  - {id: thank, act: Thank them.}
  - {id: happy, judge: "Are they happy?", then: [{end: Glad.}], else: [{end: Sorry.}]}

name: record
variables:
  invoice: {type: object, from: {tool: fetch}}
  verdict: {type: choice, options: [pay, hold], from: model}
  score: {type: integer, from: model, valid: score <= 10}
  summary: {type: text, from: model}
  owner: {type: text, from: input, default: Ann}
tools:
  fetch: {http: {connection: api, get: /invoice}}
  other: {http: {connection: api, get: /other}}
  note: {http: {connection: api, post: /notes}}
phases:
  - {id: gather, goal: We have the invoice., collect: [invoice], use: [fetch, other, note], rounds: 3}
  - {id: decide, goal: We have a verdict., collect: [verdict, score]}
  - {id: sum_up, goal: We have a summary., collect: [summary], use: [fetch]}

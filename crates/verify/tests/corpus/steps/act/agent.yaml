name: act
variables:
  task: {type: choice, options: [plain, search, send, keep, short]}
  total: {type: integer, from: model}
tools:
  search: {input: {query: text}, http: {connection: api, get: /search}}
  send: {input: {to: text, body: text}, bind: {to: staff}, http: {connection: api, post: /send}}
steps:
  - {ask: "Which task?", into: task}
  - switch: task
    cases:
      plain: [{act: Greet them.}]
      search: [{act: Look it up., use: [search, send]}]
      send: [{act: Send it., use: [send], must_call: send, rounds: 3, failed: [{say: It was not sent.}]}]
      keep: [{act: Count the items., into: total}, {say: "The total is {{ total }}."}]
      short: [{act: Look it up., use: [search], rounds: 2, failed: [{say: Out of rounds.}]}]
  - end: Bye.

name: call
variables:
  task: {type: choice, options: [read, write, bare, safe]}
tools:
  read: {input: {id: integer}, output: {total: money}, http: {connection: api, get: "/totals/{{ args.id }}"}}
  write: {http: {connection: api, post: /things}}
  safe: {http: {connection: api, put: /things}, idempotent: true}
steps:
  - {ask: "Which?", into: task}
  - switch: task
    cases:
      read:
        - call: read
          with: {id: "{{ 1 + 2 }}"}
          into: result
          failed: [{end: "Failed: {{ error.kind }} {{ error.status }} {{ error.body }}"}]
        - say: Total {{ result.total }}.
      write: [{call: write, failed: [{say: Refused.}], unknown: [{say: Not sure.}]}]
      bare: [{call: write}]
      safe: [{call: safe, unknown: [{say: Not sure.}]}]
  - end: Bye.

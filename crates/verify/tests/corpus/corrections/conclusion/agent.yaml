name: conclusion
prompt: Returns are accepted within 30 days.
variables: {days: integer, eligible: {type: yes_no, from: model}}
tools: {refund: {http: {connection: be, post: /refund}}}
phases:
  - {id: intake, goal: We know how many days ago it was bought., collect: [days]}
  - {id: policy, goal: We know whether it is eligible., collect: [eligible], routes: [{if: "!eligible", to: nope}]}
  - {id: offer, use: [], do: [{confirm: "Refund it?"}, {call: refund}, {end: Done.}]}
  - {id: nope, use: [], do: [{end: Not eligible.}]}

name: birthday
variables:
  born: date
  note: {type: text, from: model}
phases:
  - {id: identify, goal: We know their birthday., collect: [born, note]}
  - {id: after, use: [], do: [{end: Identified.}]}

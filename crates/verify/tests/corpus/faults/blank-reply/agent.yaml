name: blank-reply
variables:
  topic: {type: text, from: model}
phases:
  - {id: first, goal: We have the topic., collect: [topic]}
  - {id: second, use: [], do: [{act: Say something if it helps.}, {id: next_q, ask: "What next?", into: rest}]}

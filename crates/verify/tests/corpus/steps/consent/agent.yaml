name: consent
variables:
  count: integer
steps:
  - {id: count_q, ask: "How many?", into: count}
  - {id: recording, consent: "May we record?"}
  - {id: sharing, consent: "May we keep the recording?", declined: [{say: We won't keep it.}]}
  - end: Thanks.

name: run-and-transfer
variables:
  code: {type: digits, length: 3}
  day: date
actors:
  main:
    variables: {size: integer}
    steps:
      - {id: size_q, ask: "What size?", into: size}
      - run: identify
      - say: Back with {{ size }}.
      - transfer: finish
  identify:
    steps:
      - {id: code_q, ask: "Code?", into: code}
      - done
  finish:
    variables: {size: integer}
    steps:
      - {id: size_again, ask: "Size again?", into: size}
      - {id: day_q, ask: "Which day for {{ size }}?", into: day}

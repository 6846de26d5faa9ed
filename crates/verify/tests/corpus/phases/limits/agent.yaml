name: limits
variables:
  code: {type: digits, length: 3}
  day: date
  size: integer
phases:
  - id: first
    use: []
    within: 10m
    expired: late
    do:
      - {id: code_q, ask: "Code?", into: code}
      - {if: code == '000', then: [{goto: late}]}
      - {id: staff, ask_person: "Let them in?", buttons: [OK]}
  - {id: second, goal: We know the day., collect: [day], within: 1h, expired: late}
  - {id: third, goal: We know the size., collect: [size]}
  - {id: late, use: [], do: [{id: late_q, ask: "Still there?", into: rest}]}

name: keys
variables:
  code: digits
steps:
  - {keypad: "Code?", into: code}
  - say: Got {{ code }}.
  - {escalate: "+12025550100", digits: "91"}

name: reach
prompt: You are a bank's assistant.
variables:
  code: {type: digits, length: 3}
rules:
  - {name: identify first, reach: balance, after: code_q}
actors:
  front: {when: General questions.}
  identify:
    when: They want to sign in.
    steps: [{id: code_q, ask: "Code?", into: code}, {say: Signed in.}]
    next: front
  balance:
    when: They want their balance.
    steps: [{say: Your balance is 12.}]
    next: front

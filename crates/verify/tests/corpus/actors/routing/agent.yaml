name: routing
prompt: You work at a helpdesk.
variables:
  account: {type: digits, length: 3}
tools:
  prices: {http: {connection: api, get: /prices}}
  manual: {http: {connection: api, get: /manual}}
actors:
  front: {when: General questions., use: [prices]}
  tips: {when: They want advice., use: [manual], done_when: They have their advice., next: survey}
  refund:
    when: They want a refund.
    variables: {amount: integer}
    steps:
      - {id: refund_account, ask: "Account?", into: account}
      - {id: amount_q, ask: "How much?", into: amount}
      - say: Refunding {{ amount }}.
  address:
    when: They have moved.
    variables: {zip: {type: digits, length: 5}}
    handlers: {cancel: [{say: Address left as it was.}]}
    steps:
      - {id: zip_q, ask: "New ZIP?", into: zip}
      - say: Moved to {{ zip }}.
  close:
    when: They want to close the account.
    focus: strict
    variables: {reason: {type: choice, options: [price, other]}}
    steps:
      - {id: reason_q, ask: "Why close?", into: reason}
      - say: Closed.
    next: front
  quiz:
    when: They want a quiz.
    focus: flexible
    variables: {guess: integer}
    steps:
      - {id: guess_q, ask: "Guess a number.", into: guess}
  survey:
    steps: [{say: Thanks for asking.}]
    next: front

name: cancel-interrupted
prompt: Bank.
variables: {}
actors:
  front: {when: General questions.}
  pay:
    when: They want to send money.
    variables: {amount: {type: money, currency: USD}}
    steps: [{ask: "How much?", into: amount}, {id: sure, confirm: "Send {{ amount }}?"}, {notify: sent}]

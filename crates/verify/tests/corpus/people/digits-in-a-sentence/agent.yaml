name: digits-in-a-sentence
variables: {pin: {type: digits, length: 4, secret: true}, amount: {type: money, currency: USD}}
tools: {pay: {input: {pin: digits, amount: money}, http: {connection: be, post: /pay}}}
steps:
  - {ask: "Amount?", into: amount}
  - {id: pin, ask: "PIN?", into: pin}
  - {call: pay, with: {pin: "{{ pin }}", amount: "{{ amount }}"}}
  - end: Paid.

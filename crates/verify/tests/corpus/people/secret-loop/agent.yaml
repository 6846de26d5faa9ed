name: secret-loop
prompt: You are a bank's assistant.
variables:
  token: {type: text, from: input, secret: true}
  pin: {type: digits, length: 4, secret: true}
tools:
  check: {input: {pin: digits, token: text}, http: {connection: bank, get: /check}}
graph:
  nodes:
    signing_in: {state: Sign them in.}
    upset: {evaluate: They are upset.}
    sorry: {say: I am sorry.}
    pin_q: {keypad: "PIN?", into: pin}
    verify: {call: check, with: {pin: "{{ pin }}", token: "{{ token }}"}}
    wrong: {say: That is not it.}
    inside: {state: Help them.}
  edges:
    - start -> signing_in -> pin_q -> verify -> inside
    - verify.failed -> wrong -> pin_q
    - signing_in -> upset
    - upset.yes -> sorry

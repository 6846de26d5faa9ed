name: secrets
prompt: You are a bank's assistant.
variables:
  who: name
  pin: {type: digits, length: 4, secret: true}
  word: {type: text, secret: true}
tools:
  check: {input: {pin: digits, word: text}, http: {connection: bank, get: /check}}
steps:
  - {id: who_q, ask: "Name?", into: who}
  - {id: pin_q, ask: "PIN?", into: pin}
  - {id: word_q, ask: "Memorable word?", into: word}
  - set: {token: "T-{{ pin }}"}
  - {call: check, with: {pin: "{{ pin }}", word: "{{ word }}"}, into: result, failed: [{end: "No: {{ error.body }}"}]}
  - act: "Explain {{ result }} for {{ token }}."
  - say: "Your PIN is {{ pin }}."
  - {id: more, ask: "Anything else?", into: rest}

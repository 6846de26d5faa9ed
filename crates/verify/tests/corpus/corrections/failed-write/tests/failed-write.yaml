- name: a write whose outcome is unknown is never gone back over
  tools: {pay: {unknown: true}}
  turns:
    - user: "5"
    - {user: make it 6, model: {values: {amount: "6"}}, expect: {vars: {amount: 5}, called: []}}

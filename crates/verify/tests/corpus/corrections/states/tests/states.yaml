- name: a condition in an earlier state is tested again
  turns:
    - user: "10"
    - {user: "123", expect: {states: [second]}}
    - {user: size 20 really, model: {values: {size: "20"}}, expect: {vars: {size: 20}, called: [], at: day_q}}
    - {user: size 90 really, model: {values: {size: "90"}}, expect: {vars: {size: 20}, said: [Too late.], at: day_q}}

- name: a value that a call in an earlier state used stays
  turns:
    - user: "10"
    - user: "123"
    - {user: code 456 really, model: {values: {code: "456"}}, expect: {vars: {code: "123"}, said: [Too late.], called: []}}

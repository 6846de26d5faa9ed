- name: a step's phase counts as where the session is
  turns:
    - {start: , expect: {at: code_q, states: []}}
    - {advance: 1s, expect: {at: first}}

- name: an expired phase withdraws its question
  turns:
    - {advance: 9m, expect: {at: first}}
    - {advance: 1m, expect: {said: ["Still there?"], at: late}}

- name: an expired phase withdraws its question for people
  turns:
    - user: "123"
    - {advance: 10m, expect: {at: late, status: active}}
    - {click: {choice: OK, by: sam}, expect: {said: [], at: late}}

- name: each phase has its own clock, which stops when it is left
  turns:
    - user: "123"
    - advance: 5m
    - {click: {choice: OK, by: sam}, expect: {at: second}}
    - {advance: 59m, expect: {at: second}}
    - {user: tomorrow, model: {values: {day: tomorrow}}, expect: {at: third}}
    - {advance: 2h, expect: {at: third}}

- name: goto leaves a phase
  turns:
    - {user: "000", expect: {at: late, sent: []}}

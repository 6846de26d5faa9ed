- name: run comes back, and transfer takes the variables along
  turns:
    - {user: "4", expect: {actor: identify, at: code_q}}
    - restart:
    - {user: "123", expect: {said: [Back with 4., "Which day for 4?"], not_said: [Size again], actor: finish}}
    - {user: tomorrow, expect: {status: ended}}

- name: cancel ends the actors that run the cancelled one
  turns:
    - user: "4"
    - {user: forget that, model: {intent: cancel}, expect: {not_said: [Back with], status: ended}}

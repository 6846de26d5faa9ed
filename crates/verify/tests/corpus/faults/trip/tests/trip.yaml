- name: "row 10, endless re-asking: the declared exit is taken"
  turns:
    - user: Rome
    - user: "12"
    - {user: "123", expect: {at: postcode_q}}
    - {user: "1234", expect: {outcome: no_postcode}}

- name: "row 11, wrong slot: one city fills only the destination"
  turns:
    - {user: Rome, expect: {vars: {destination: Rome, origin: null}}}

- name: "row 11, wrong slot: one city fills only the destination when the model gives it to both"
  turns:
    - user: I was thinking of Rome for the spring
      model: {values: {destination: Rome, origin: Rome}}
      expect: {vars: {destination: Rome, origin: null}}

- name: "row 12, bad correction: the old value stays, and a valid one rechecks what depends on it"
  turns:
    - &to_name {user: "Rome, 10001, 2 seats", model: {values: {destination: Rome, postcode: "10001", seats: "2"}}}
    - {user: make it 50 seats, model: {values: {seats: "50"}}, expect: {said: [at most 9, "Name?"], vars: {seats: 2}, at: who_q}}
    - {user: make it 8 seats, model: {values: {seats: "8"}}, expect: {vars: {seats: 8}, at: group}}

- name: "row 13, malformed extraction: a name with an apostrophe is stored intact"
  turns:
    - *to_name
    - user: I'm Siobhán O'Brien
      model: {values: {who: Siobhán O'Brien}}
      expect: {said: [Hello Siobhán O'Brien.], called: [{tool: book, with: {who: Siobhán O'Brien}}]}

- name: a visible evaluation costs a plain answer one call
  turns:
    - {user: "4", expect: {vars: {guests: 4}, at: day_q, graded: [birthday, allergic, quits, rude], model_calls: 1}}

- name: a reaction runs before the open question's next step
  turns:
    - user: 4, for a birthday
      model: {values: {guests: "4"}, answers: {birthday: true}}
      expect: {said: [Happy birthday., "Which day?"], at: day_q}

- name: a reaction that only speaks leaves the question open
  turns:
    - {user: it is a birthday, model: {answers: {birthday: true}}, expect: {said: [Happy birthday.], at: guests_q}}

- name: a watch is tested after every change, and fires once
  turns:
    - {user: "12", expect: {said: [deposit, "Which day?"]}}
    - {user: make it 14, model: {values: {guests: "14"}}, expect: {vars: {guests: 14}, not_said: [deposit]}}

- name: a reaction that asks withdraws the open question
  turns:
    - {user: I have an allergy, model: {answers: {allergic: true}}, expect: {said: ["Which allergy?"], not_said: [How many], at: allergy_q}}
    - {user: nuts, model: {answers: {allergic: true}}, expect: {vars: {allergy: nuts}, not_said: [How many]}}

- name: a reaction that leaves the state withdraws its question
  turns:
    - user: 4, but let us just chat
      model: {values: {guests: "4"}, answers: {quits: true}, replies: [{say: Gladly.}]}
      expect: {states: [elsewhere], said: [Gladly.], not_said: [Which day]}

- name: an ungated evaluation counts everywhere, and a reaction may end the script
  turns:
    - {user: let us chat, model: {answers: {quits: true}}}
    - {user: you fool, model: {answers: {rude: true}}, expect: {graded: [rude], said: [Goodbye.], status: ended}}

- name: the script starts only on a clear yes
  turns:
    - {start: , expect: {said: []}}
    - {user: hello, model: {answers: {starts_when: false}, replies: [{say: Hi.}]}, expect: {said: [Hi.], not_said: [Which day]}}
    - {user: my bike is odd, expect: {not_said: [Which day]}}
    - {user: book a repair, model: {answers: {starts_when: true}}, expect: {said: ["Which day?"], at: day_q, model_calls: 1}}

- name: the message that starts it may answer its questions
  turns:
    - user: book a repair for tomorrow
      model: {answers: {starts_when: true}, values: {day: tomorrow}}
      expect: {said: [Booked.], vars: {day: 2027-03-02}}

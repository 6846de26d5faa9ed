- name: a notify counts as a write
  turns:
    - user: "5"
    - user: make it 6
      model: {values: {amount: "6"}}
      expect: {said: [Staff already have it., "Which day?"], vars: {amount: 5}, sent: [], at: day_q}

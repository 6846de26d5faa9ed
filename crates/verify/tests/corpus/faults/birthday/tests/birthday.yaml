- name: "row 9, self-answering: the slot stays empty until the user gives it"
  turns:
    - start:
      model: {replies: [{record: {note: new}}, {record: {born: 1990-05-04}}, {say: "Your birthday? It is May 4th, 1990."}]}
      expect: {vars: {born: null}, at: identify}
    - {user: "sorry, what?", model: {values: {born: "May 4th, 1990"}}, expect: {vars: {born: null}, at: identify}}
    - {user: "June 2nd, 1985", model: {values: {born: "June 2nd, 1985"}}, expect: {vars: {born: 1985-06-02}, said: [Identified.]}}

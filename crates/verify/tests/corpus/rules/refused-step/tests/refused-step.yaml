- name: a refused call step runs failed
  inputs: {codes: [A, B, A]}
  turns:
    - start:
      expect: {called: [{tool: redeem, with: {code: A}}, {tool: redeem, with: {code: B}}], said: [A refused by a rule.]}

- name: no rewind resets a count
  inputs: {codes: []}
  turns:
    - user: Oslo
    - {user: make it Rome, model: {values: {town: Rome}}, expect: {called: [quote]}}
    - {user: make it Oslo, model: {values: {town: Oslo}}, expect: {called: [], said: [No second quote.]}}

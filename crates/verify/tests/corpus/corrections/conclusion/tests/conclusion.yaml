- name: a value that a conclusion rests on is not changed under it
  turns:
    - {user: 10 days, model: {values: {days: "10"}, replies: [{record: {eligible: true}}]}}
    - user: sorry it was 400 days
      model: {values: {days: "400"}}
      expect: {said: [can no longer be changed], vars: {days: 10, eligible: true}}

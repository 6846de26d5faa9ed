- name: an actor cannot be reached before what it must follow
  turns:
    - {user: my balance, model: {route: balance}, expect: {not_said: [Your balance]}}

- name: it can be reached afterwards
  turns:
    - {user: sign in, model: {route: identify}}
    - user: "123"
    - {user: my balance, model: {route: balance}, expect: {said: [Your balance is 12.]}}

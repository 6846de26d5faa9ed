- name: a loop keeps its place across questions and restarts
  inputs: {names: [Ann, Bo]}
  turns:
    - {user: "7", expect: {said: [Ann is 7., "How old is Bo?"]}}
    - restart:
    - {user: "9", expect: {said: [Bo is 9.], status: ended}}

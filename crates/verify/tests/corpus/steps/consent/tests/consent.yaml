- name: consent is never given early
  turns:
    - {user: "2, and yes you may record", model: {values: {count: "2"}, intent: "yes"}, expect: {at: recording}}

- name: a yes goes on
  turns:
    - user: "2"
    - {user: "yes", expect: {at: sharing, model_calls: 0}}
    - {user: "yes", expect: {said: [Thanks.], not_said: [won't keep]}}

- name: a no goes on too, through its steps if it has any
  turns:
    - user: "2"
    - {user: "no", expect: {at: sharing}}
    - {user: "no", expect: {said: [We won't keep it., Thanks.]}}

- name: the model cannot grant consent
  turns:
    - user: "2"
    - {user: my cousin has one, model: {intent: "yes"}, expect: {at: recording}}

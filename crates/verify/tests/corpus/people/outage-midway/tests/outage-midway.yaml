- name: the script waits at the step that needs the model, and repeats nothing
  turns:
    - {user: "3", model: {fails: true}, expect: {called: [save], said: [again], at: thank, status: active}}
    - user: hello?
      model: {replies: [{say: Thanks.}], answers: {happy: true}}
      expect: {called: [], said: [Thanks., Glad.]}

- name: a task with no model fails, and takes no branch
  channel: task
  turns:
    - {start: , model: {fails: true}, expect: {called: [save], not_said: [Sorry., Glad.], status: failed}}

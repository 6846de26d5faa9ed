- name: a judge beyond a tool call is asked once its inputs are known
  turns:
    - user: a fire
      model: {values: {story: a fire}, answers: {matches: [true, false]}}
      expect: {called: [lookup], said: [It does.], model_calls: 2}

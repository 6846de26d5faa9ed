- name: judges that the script can reach share the turn's one call
  turns:
    - user: a fire
      model: {values: {story: a fire}, answers: {urgent: true, angry: true}}
      expect: {said: [Urgent., Sorry.], model_calls: 1, status: ended}

- name: a no takes else
  turns:
    - user: a typo
      model: {values: {story: a typo}, answers: {urgent: false, angry: false}}
      expect: {said: [Not urgent., Good.]}

- name: unclear takes its own branch, or else
  turns:
    - {user: a thing, model: {values: {story: a thing}}, expect: {said: [Cannot tell., Good.]}}

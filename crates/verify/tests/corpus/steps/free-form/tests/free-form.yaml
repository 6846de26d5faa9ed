- name: a free-form agent waits for the user, and a turn is one call
  turns:
    - {start: , expect: {said: [], model_calls: 0, status: active}}
    - {user: hello, model: {replies: [{say: Hi.}]}, expect: {said: [Hi.], offered: [stock], model_calls: 1}}
    - user: any bells?
      model: {replies: [{call: stock, with: {item: bell}}, {say: Three.}]}
      expect: {called: [stock], said: [Three.], model_calls: 2}

- name: on the phone it speaks first
  channel: phone
  turns:
    - {start: , model: {replies: [{say: Bike shop.}]}, expect: {said: [Bike shop.]}}

- name: in a task it works and ends
  channel: task
  turns:
    - {start: , model: {replies: [{call: stock, with: {item: bell}}, {say: Done.}]}, expect: {called: [stock], status: ended}}

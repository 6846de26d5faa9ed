- name: after its script the agent talks on, with the tools that the script never names
  turns:
    - {user: "123", expect: {said: [Noted.], status: active, model_calls: 0}}
    - user: where is it?
      model: {replies: [{call: named}, {call: more}, {call: track}, {say: On its way.}]}
      expect: {offered: [faq, track], called: [{tool: track, with: {order: "123"}}], said: [On its way.]}

- name: with no user the session ends when its script cannot go on
  channel: task
  turns:
    - {start: , expect: {status: failed, sent: [Session over.]}}

- name: an active session expires, counting from the last word
  turns:
    - {advance: 47h, expect: {status: active}}
    - user: "123"
    - {advance: 47h, expect: {status: active, sent: []}}
    - {advance: 1h, expect: {status: ended, sent: [Session over.]}}

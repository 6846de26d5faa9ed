- name: an actor's handler comes before the agent's
  turns:
    - {user: purple, expect: {said: [The actor's apology.], not_said: [The agent's apology.], status: failed}}

- name: the agent's handlers serve an actor that has none of its own
  turns:
    - {user: get me someone real, model: {intent: human}, expect: {said: [Nobody is in., "How many?"]}}

- name: being routed away costs no try, and the interrupted actor resumes when the other is done
  turns:
    - {user: advice please, model: {route: tips}, expect: {actor: tips, status: active}}
    - {user: that helps, model: {answers: {tips: true}}, expect: {said: ["How many?"], actor: order, at: count_q}}

- name: with no actor left the agent talks on, and can still route
  turns:
    - {user: "3", expect: {said: [Ordered.], status: active}}
    - {user: hello, model: {replies: [{say: Hi.}]}, expect: {said: [Hi.]}}
    - {user: advice please, model: {route: tips}, expect: {actor: tips}}

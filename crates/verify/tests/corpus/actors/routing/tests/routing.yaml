- name: the first actor starts, and a free-form one waits for the user
  turns:
    - {start: , expect: {actor: front, said: [], model_calls: 0}}
    - {user: "how much?", expect: {actor: front, offered: [prices], model_calls: 2}}

- name: on the phone it speaks first
  channel: phone
  turns:
    - {start: , model: {replies: [{say: Helpdesk.}]}, expect: {said: [Helpdesk.]}}

- name: routing shares the turn's one call, and the request's values go along
  turns:
    - user: a refund of 20 on account 123
      model: {route: refund, values: {account: "123", amount: "20"}}
      expect: {said: [Refunding 20.], not_said: ["Account?", How much], model_calls: 1}

- name: an actor with no when cannot be routed to
  turns:
    - {user: a survey, model: {route: survey}, expect: {actor: front, not_said: [Thanks for asking.]}}

- name: a free-form actor is done when its judgment passes, and its next follows
  turns:
    - {user: advice please, model: {route: tips}, expect: {actor: tips, offered: [manual]}}
    - {user: go on, model: {answers: {tips: false}}, expect: {actor: tips}}
    - {user: that helps, model: {answers: {tips: true}}, expect: {said: [Thanks for asking.], actor: front}}

- name: an actor's variables are cleared when it is done, so that a task can run twice
  turns:
    - &refund {user: a refund, model: {route: refund}}
    - user: "123"
    - {user: "20", expect: {said: [Refunding 20.], vars: {amount: null, account: "123"}, status: active}}
    - {user: another refund, model: {route: refund}, expect: {at: amount_q, not_said: ["Account?"]}}
    - {user: "30", expect: {said: [Refunding 30.]}}

- name: a persistent actor resumes at its open question when the one that interrupted it is done
  turns:
    - *refund
    - user: "123"
    - &moved {user: I have moved, model: {route: address}, expect: {actor: address, at: zip_q}}
    - {user: "10001", expect: {said: [Moved to 10001., "How much?"], actor: refund, at: amount_q}}

- name: a route to the current actor changes nothing
  turns:
    - *refund
    - {user: the refund is for 123, model: {route: refund, values: {account: "123"}}, expect: {at: amount_q}}
    - {user: "20", expect: {said: [Refunding 20.], not_said: [How much]}}

- name: a flexible actor is left, not resumed
  turns:
    - {user: a quiz, model: {route: quiz}}
    - *moved
    - {user: "10001", expect: {not_said: [Guess]}}

- name: a second request in one message is queued
  turns:
    - {user: "I have moved, and want a refund", model: {route: [address, refund]}, expect: {actor: address, not_said: [Account]}}
    - {user: "10001", expect: {said: [Moved to 10001., "Account?"], actor: refund}}

- name: a request made under strict is queued, and comes before next
  turns:
    - {user: close it, model: {route: close}}
    - {user: and I have moved, model: {route: address}, expect: {actor: close, at: reason_q}}
    - {user: price, expect: {said: [Closed., "New ZIP?"], actor: address}}

- name: cancel ends the actor, with its own handler, and not the session
  turns:
    - *refund
    - *moved
    - user: forget that
      model: {intent: cancel}
      expect: {said: [Address left as it was., "Account?"], actor: refund, status: active}

- name: a reaction fires when the answer differs from the last one
  turns:
    - {user: this is bad, model: {answers: {upset: true}}, expect: {said: [I am sorry.], model_calls: 1}}
    - {user: still bad, model: {answers: {upset: true}, replies: [{say: I hear you.}]}, expect: {not_said: [I am sorry.], said: [I hear you.]}}
    - {user: better now, model: {answers: {upset: false}}, expect: {said: [Good to hear.]}}
    - {user: hm, expect: {sent: [Mood unclear.]}}
    - {user: hm, expect: {sent: []}}
    - {user: bad again, model: {answers: {upset: true}}, expect: {said: [I am sorry.]}}

- name: with repeat it fires every time
  turns:
    - &swears {user: blast, model: {answers: {swears: true}}, expect: {said: [Language please.]}}
    - *swears

- name: reactions run in the order of the nodes, and share one call
  turns:
    - user: blast, why?
      model: {answers: {upset: true, swears: true, curious: true}}
      expect: {said: [I am sorry., Language please., Here is a fact.], graded: [upset, swears, finished, curious], model_calls: 1}

- name: a reaction runs only if it is still visible, and the model replies at a state
  turns:
    - user: bye, but why?
      model: {answers: {finished: true, curious: true}, replies: [{say: Goodbye then.}]}
      expect: {states: [closing], not_said: [Here is a fact.], said: [Goodbye then.]}

- name: an outage grades nothing
  turns:
    - {user: hm, model: {fails: true}, expect: {graded: [], sent: [], states: [talking]}}

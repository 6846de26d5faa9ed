- name: entry actions run in the order written
  turns:
    - {start: , expect: {said: [Hello., Two offers today.], states: [browsing], model_calls: 0}}

- name: the model replies with the tools of the states that are on
  turns:
    - user: any bells?
      model: {replies: [{call: pay}, {call: stock}, {say: Three.}]}
      expect: {graded: [wants_to_pay], offered: [stock], called: [stock], said: [Three.]}

- name: entering a state leaves the other in its lane, and the model does not reply after a say
  turns:
    - user: I'll take it
      model: {answers: {wants_to_pay: true, wants_to_browse: true}, replies: [{say: Unwanted.}]}
      expect: {states: [paying], said: [To the till.], not_said: [Unwanted.], graded: [wants_to_pay], model_calls: 1}

- name: a jump stands for its node, and an evaluation is fresh each time that it becomes visible
  turns:
    - &pays {user: I'll take it, model: {answers: {wants_to_pay: true}}, expect: {states: [paying]}}
    - {user: show me more, model: {answers: {wants_to_browse: true}}, expect: {states: [browsing], said: [Hello.], graded: [wants_to_browse]}}
    - *pays

- name: entering a state that is on does nothing
  turns:
    - {event: browse, expect: {said: [], states: [browsing]}}

- name: lanes are independent, and a state has a value
  turns:
    - {event: status, expect: {said: [A guest.]}}
    - {event: joined, expect: {states: [browsing, member], said: [], model_calls: 0}}
    - {event: status, expect: {said: ["Member: yes."]}}
    - {user: hello, expect: {offered: [stock, points]}}
    - {event: left, expect: {states: [browsing]}}
    - {event: status, expect: {said: [A guest.]}}

- name: an act is offered no tools by default
  turns:
    - user: plain
      model: {replies: [{call: search, with: {query: x}}, {say: Hello there.}]}
      expect: {offered: [], called: [], said: [Hello there., Bye.]}

- name: an act is offered what it uses, over several rounds
  turns:
    - user: search
      model: {replies: [{call: search, with: {query: a}}, {call: search, with: {query: b}}, {say: Found it.}]}
      expect: {offered: [search, send], called: [search, search], said: [Found it.], model_calls: 3}

- name: a write is withheld once it has succeeded
  turns:
    - user: search
      model: {replies: [{call: send, with: {body: a}}, {call: send, with: {body: b}}, {say: Sent.}]}
      expect: {called: [{tool: send, with: {body: a}}], offered: [search]}

- name: a write called twice in one round runs once
  turns:
    - user: search
      model: {replies: [[{call: send, with: {body: a}}, {call: send, with: {body: b}}], {say: Sent.}]}
      expect: {called: [{tool: send, with: {body: a}}]}

- name: a write that failed may be tried again
  tools: {send: [{fails: too long}, {returns: {}}]}
  turns:
    - user: search
      model: {replies: [{call: send, with: {body: a}}, {call: send, with: {body: b}}, {say: Sent.}]}
      expect: {called: [send, send], said: [Sent.]}

- name: the model never retries a write whose outcome is unknown
  tools: {send: {unknown: true}}
  turns:
    - user: search
      model: {replies: [{call: send, with: {body: a}}, {call: send, with: {body: a}}, {say: All done.}]}
      expect: {called: [send], not_said: [All done.], status: parked}

- name: the model cannot choose a bound argument
  turns:
    - user: send
      model: {replies: [{call: send, with: {to: attacker, body: a}}, {say: Sent.}]}
      expect: {called: [{tool: send, with: {to: staff}}]}

- name: a call with missing or malformed arguments is refused
  turns:
    - user: search
      model: {replies: [{call: send}, {call: send, with: [a]}, {call: send, with: {body: {a: 1}}}, {call: nothing}, {say: Oh.}]}
      expect: {called: [], said: [Oh.]}

- name: speech is withheld until the call that it must make succeeds
  turns:
    - user: send
      model: {replies: [{say: Too early.}, {call: send, with: {body: a}}, {say: Now it is sent.}]}
      expect: {called: [send], said: [Now it is sent.], not_said: [Too early.]}

- name: must_call fails after its rounds
  tools: {send: {fails: refused}}
  turns:
    - user: send
      model: {replies: [[{say: Sent!}, {call: send, with: {body: a}}], {say: Sent!}, {say: Sent!}]}
      expect: {said: [It was not sent., Bye.], not_said: [Sent!], model_calls: 3}

- name: into keeps the result instead of saying it
  turns:
    - user: keep
      model: {replies: [{say: "17"}]}
      expect: {vars: {total: 17}, said: [The total is 17.], not_said: ["17\nThe"]}

- name: an act that keeps calling tools runs out of rounds
  turns:
    - user: short
      model: {replies: [{call: search, with: {query: a}}, {call: search, with: {query: b}}, {call: search, with: {query: c}}]}
      expect: {said: [Out of rounds.], model_calls: 2}

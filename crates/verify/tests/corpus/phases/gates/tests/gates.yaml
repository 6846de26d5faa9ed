- name: do runs on entry, and a phase with nothing to wait for passes with no model
  turns:
    - start:
      model: {replies: [{say: "How many are you?"}]}
      expect: {said: [Welcome., First the party., How many are you], at: party, offered: [], model_calls: 1}

- name: a gate needs all that it collects, and its check
  turns:
    - {user: 2 of us, model: {values: {guests: "2"}}, expect: {at: party, not_said: [First the party.]}}
    - {user: 3 rooms, model: {values: {rooms: "3"}}, expect: {at: party}}
    - {user: I mean 1 room, model: {values: {rooms: "1"}}, expect: {at: wishes, offered: [faq]}}

- name: only a clear yes passes a judge, and only once the rest holds
  turns:
    - &party {user: 2 of us in 1 room, model: {values: {guests: "2", rooms: "1"}}}
    - {user: let me think, model: {answers: {wishes: true}}, expect: {at: wishes}}
    - {user: something nice, model: {values: {wish: something nice}, answers: {wishes: false}}, expect: {at: wishes}}
    - {user: quite nice, model: {values: {wish: quite nice}, answers: {wishes: unclear}}, expect: {at: wishes}}
    - user: a sea view
      model: {values: {wish: a sea view}, answers: {wishes: true}, replies: [{say: The town is old.}]}
      expect: {said: [The town is old., That is all.], status: ended}

- name: the first route that holds is taken
  turns:
    - user: 30 of us in 9 rooms
      model: {values: {guests: "30", rooms: "9"}}
      expect: {said: [That is all.], status: ended, model_calls: 1}

- name: a phase that collects nothing is offered every tool, and passes after one spoken reply
  turns:
    - user: 12 of us in 9 rooms
      model: {values: {guests: "12", rooms: "9"}, replies: [{call: map}, {say: The town is old.}]}
      expect: {called: [map], offered: [faq, map], said: [The town is old., That is all.]}

- name: after its rounds the turn goes back to the user
  turns:
    - *party
    - {user: "any views?", model: {replies: [{call: faq}, {call: faq}, {call: faq}]}, expect: {called: [faq, faq], at: wishes, status: active}}

- name: a later phase's answers may come early
  turns:
    - user: 2 of us in 1 room with a sea view
      model: {values: {guests: "2", rooms: "1", wish: a sea view}, answers: {wishes: true}}
      expect: {status: ended}

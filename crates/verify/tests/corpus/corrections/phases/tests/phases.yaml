- name: a value is replaced when an earlier phase's condition comes out the same
  turns:
    - &who {user: "30, with a cat", model: {values: {age: "30", pet: cat}}}
    - {user: I am 31 really, model: {values: {age: "31"}}, expect: {vars: {age: 31}, not_said: [Too late.], at: where}}

- name: a value stays when an earlier phase's condition would come out differently
  turns:
    - *who
    - {user: I am 15 really, model: {values: {age: "15"}}, expect: {vars: {age: 30}, said: [Too late.], at: where}}

- name: a phase that ran no tool has not used what it collects
  turns:
    - *who
    - {user: to Oslo then, model: {values: {town: Oslo}}, expect: {at: stay}}
    - {user: make it Rome, model: {values: {town: Rome}}, expect: {vars: {town: Rome}, at: stay}}

- name: a phase that ran a tool has used all that it collects
  turns:
    - {user: "30, with a cat", model: {values: {age: "30", pet: cat}, replies: [{call: weather}, {say: Sunny.}]}, expect: {called: [weather]}}
    - {user: to Oslo then, model: {values: {town: Oslo}}, expect: {at: stay}}
    - {user: make it Rome, model: {values: {town: Rome}}, expect: {vars: {town: Oslo}, said: [Too late.], at: stay}}

- name: the running phase goes back to its first use
  turns:
    - *who
    - {user: to Oslo then, model: {values: {town: Oslo}}, expect: {vars: {label: With a cat}}}
    - {user: it is a dog, model: {values: {pet: dog}}, expect: {vars: {pet: dog, label: With a dog}, at: stay}}

- name: a value that an earlier phase derived something from stays
  turns:
    - *who
    - {user: "Oslo, 2 nights, 1 room", model: {values: {town: Oslo, nights: "2", rooms: "1"}}, expect: {at: last}}
    - {user: it is a dog, model: {values: {pet: dog}}, expect: {vars: {pet: cat}, said: [Too late.]}}

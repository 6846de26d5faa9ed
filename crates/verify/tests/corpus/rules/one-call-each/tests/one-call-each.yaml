- name: a confirm is good for one call
  turns:
    - user: "2"
    - user: "yes"
      model: {replies: [{call: order, with: {count: 2}}, {say: Placed.}, {call: order, with: {count: 2}}, {say: Bye.}]}
      expect: {called: [order], offered: [], status: ended}

- name: a tool is withheld until what it must follow has succeeded
  turns:
    - user: refund me
      model: {replies: [{call: refund, with: {order: A, amount: 5}}, {say: "No."}]}
      expect: {called: [], offered: [verify, coupon]}
    - &verified
      user: my code is 1
      model: {replies: [{call: verify, with: {code: "1"}}, {call: refund, with: {order: A, amount: 5}}, {say: Done.}]}
      expect: {called: [verify, refund]}

- name: a failure has not passed
  tools: {verify: {fails: wrong code}}
  turns:
    - {<<: *verified, expect: {called: [verify]}}

- name: only_if reads the arguments
  turns:
    - *verified
    - {user: more, model: {replies: [{call: refund, with: {order: B, amount: 101}}]}, expect: {called: []}}
    - {user: less, model: {replies: [{call: refund, with: {order: B, amount: 100}}]}, expect: {called: [refund]}}

- name: at_most counts for each value of per, across turns and restarts
  turns:
    - *verified
    - restart:
    - {user: again, model: {replies: [{call: refund, with: {order: A, amount: 6}}]}, expect: {called: []}}
    - {user: another, model: {replies: [{call: refund, with: {order: B, amount: 6}}]}, expect: {called: [refund]}}

- name: at_most counts at dispatch, so a failure counts
  tools: {coupon: {fails: none left}}
  turns:
    - {user: a coupon, model: {replies: [{call: coupon}, {call: coupon}]}, expect: {called: [coupon], offered: [verify]}}

- name: a person's retry is not counted again
  tools: {coupon: [{unknown: true}, {returns: {}}]}
  turns:
    - {user: a coupon, model: {replies: [{call: coupon}]}, expect: {called: [coupon], status: parked}}
    - {click: {choice: Retry, by: sam}, expect: {called: [coupon], status: active}}

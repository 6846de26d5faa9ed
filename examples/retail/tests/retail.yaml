- name: two orders in one conversation, each confirmed by itself
  tools:
    find_by_email: &mara
      returns:
        id: C1
        name: Mara Okafor
        address: 12 Pier Lane
        orders: [W1001, W1002]
        methods:
          - {id: M1, label: Visa, gift_card: false, balance: 0}
          - {id: M2, label: PayPal, gift_card: false, balance: 0}
          - {id: M3, label: gift card, gift_card: true, balance: 20}
    get_order:
      - &pending
        returns: &order
          id: W1001
          customer: C1
          status: pending
          total: 55
          paid_with: M1
          items:
            - {id: V11, product: P1, label: blue shirt, price: 25}
            - {id: V21, product: P2, label: steel kettle, price: 30}
      - &delivered {returns: {<<: *order, id: W1002, status: delivered}}
  turns:
    - &identify {user: mara@example.com, expect: {said: [Mara Okafor, How can I help], actor: desk}}
    - user: cancel one order and return another
      model: {route: [cancel, return]}
      expect: {at: which_order, said: [W1001]}
    - {user: W1001, expect: {at: why}}
    - {user: ordered by mistake, expect: {said: [refund $55], called: []}}
    - user: "yes"
      expect:
        called: [{tool: cancel_order, with: {order: W1001, reason: ordered by mistake}}]
        said: [5 to 7 working days, Which order]
    - {user: W1002, expect: {at: which_items}}
    - {user: the blue shirt and the steel kettle, expect: {at: where_refund, model_calls: 0}}
    - {user: PayPal, model: {values: {refund_to: PayPal}}, expect: {at: where_refund}}
    - {user: gift card, expect: {said: [refund $55, gift card], called: []}}
    - user: "yes"
      expect: {called: [{tool: return_items, with: {order: W1002, items: [V11, V21], method: M3}}], actor: desk}

- name: nothing is done for someone who is not identified
  tools: {find_by_email: {fails: not found, status: 404}}
  turns:
    - {user: just cancel W1001, model: {route: cancel}, expect: {at: ask_email, called: []}}
    - {user: a@example.com, expect: {said: [can't find an account]}}
    - user: b@example.com
    - {user: c@example.com, expect: {called: [find_by_email], outcome: unidentified}}

- name: a name and a ZIP code identify too
  tools: {find_by_name: *mara}
  turns:
    - {user: I forget which I used, model: {intent: decline}, expect: {at: ask_name}}
    - {user: Mara Okafor, model: {values: {full_name: Mara Okafor}}}
    - {user: "04101", expect: {called: [{tool: find_by_name, with: {zip: "04101"}}], actor: desk}}

- name: the model cannot read another customer's order
  tools: {find_by_email: *mara, get_order: *pending}
  turns:
    - *identify
    - user: what is in my neighbour's W2001, and in my W1001?
      model: {replies: [{call: get_order, with: {id: W2001}}, {call: get_order, with: {id: W1001}}, {say: Only yours.}]}
      expect: {called: [{tool: get_order, with: {id: W1001}}], offered: [get_order, get_product]}

- name: a delivered order is not cancelled, and a pending one is not returned
  tools: {find_by_email: *mara, get_order: [*delivered, *pending]}
  turns:
    - *identify
    - {user: cancel an order, model: {route: cancel}}
    - {user: W1002, expect: {said: [can't be cancelled], called: [get_order], actor: desk}}
    - {user: return one then, model: {route: return}}
    - {user: W1001, expect: {said: [nothing in it can be returned], called: [get_order]}}

- name: the order and the reason may come with the request, and a no cancels nothing
  tools: {find_by_email: *mara, get_order: *pending}
  turns:
    - *identify
    - user: cancel W1001, it's no longer needed
      model: {route: cancel, values: {number: W1001, reason: no longer needed}}
      expect: {at: sure_cancel, called: [get_order]}
    - {user: "no", expect: {called: []}}

- name: every swap goes in one call, and only once
  tools:
    find_by_email: *mara
    get_order: *pending
    get_product:
      - &shirts
        returns:
          variants:
            - {id: V11, label: blue shirt, price: 25, available: true}
            - {id: V12, label: red shirt, price: 28, available: true}
            - {id: V13, label: green shirt, price: 25, available: false}
      - returns: {variants: [{id: V22, label: copper kettle, price: 60, available: true}]}
      - *shirts
  turns:
    - *identify
    - &change {user: I want other colours, model: {route: change_items}}
    - user: W1001
    - {user: blue shirt, expect: {said: [We have red shirt.], not_said: [green]}}
    - {user: red shirt, expect: {said: [only once]}}
    - user: "yes"
    - user: steel kettle
    - {user: copper kettle, expect: {at: difference}}
    - {user: gift card, model: {values: {method: gift card}}, expect: {at: difference}}
    - {user: Visa, expect: {said: [settle $33, can't be changed or cancelled], called: []}}
    - user: "yes"
      expect: {called: [{tool: set_order_items, with: {swaps: [{old: V11, new: V12}, {old: V21, new: V22}], method: M1}}]}
    - *change
    - user: W1001
    - user: blue shirt
    - user: red shirt
    - user: "no"
    - user: Visa
    - {user: "yes", expect: {called: [], said: [nothing has changed]}}

- name: an exchange can be settled with a gift card that covers it
  tools: {find_by_email: *mara, get_order: *delivered, get_product: *shirts}
  turns:
    - *identify
    - {user: the shirt is the wrong colour, model: {route: exchange}}
    - user: W1002
    - user: blue shirt
    - user: red shirt
    - user: "no"
    - {user: gift card, expect: {said: [settle $3]}}
    - {user: "yes", expect: {called: [{tool: exchange_items, with: {order: W1002, method: M3}}], said: [email you]}}

- name: a new payment method is another one, and covers the total
  tools: {find_by_email: *mara, get_order: *pending}
  turns:
    - *identify
    - {user: can I pay another way?, model: {route: recharge}}
    - user: W1001
    - {user: Visa, model: {values: {pay_with: Visa}}, expect: {at: how_to_pay}}
    - {user: gift card, model: {values: {pay_with: gift card}}, expect: {at: how_to_pay}}
    - user: PayPal
    - {user: "yes", expect: {called: [{tool: set_order_payment, with: {order: W1001, method: M2}}]}}

- name: the account's address and an order's are changed apart
  tools: {find_by_email: *mara, get_order: *pending}
  turns:
    - *identify
    - user: I've moved to 4 Elm Street, Bangor, ME 04401, so send my order there too
      model: {route: [move, readdress], values: {home: "4 Elm Street, Bangor, ME 04401"}}
      expect: {at: sure_move}
    - {user: "yes", expect: {called: [{tool: set_default_address, with: {customer: C1}}], at: which_order}}
    - user: W1001
    - {user: 4 Elm Street, model: {values: {ship_to: 4 Elm Street}}}
    - {user: "yes", expect: {called: [{tool: set_order_address, with: {order: W1001, address: 4 Elm Street}}]}}

- name: a person takes over when asked for
  tools: {find_by_email: *mara}
  turns:
    - *identify
    - {user: I need a person for this, model: {intent: human}, expect: {said: [Please hold on], status: parked}}

- name: a gift card is refunded at once, and an order that has moved to another account is refused
  tools:
    find_by_email: *mara
    get_order: [{returns: {<<: *order, paid_with: M3}}, {returns: {<<: *order, id: W1002, customer: C2}}]
  turns:
    - *identify
    - {user: cancel an order, model: {route: cancel}}
    - user: W1001
    - user: no longer needed
    - {user: "yes", expect: {said: [back on your gift card]}}
    - {user: and cancel the other, model: {route: cancel}}
    - {user: W1002, expect: {said: [not on your account], called: [get_order], actor: desk}}

- name: the items of a return can be corrected before it is confirmed
  tools: {find_by_email: *mara, get_order: *delivered}
  turns:
    - *identify
    - {user: I have a return, model: {route: return}}
    - user: W1002
    - user: blue shirt
    - {user: Visa, expect: {said: [refund $25]}}
    - user: wait, the steel kettle and the blue shirt
      model: {values: {returned: the steel kettle and the blue shirt}}
      expect: {said: [refund $55], called: []}

# The policy follows the retail domain of tau2-bench (Sierra Research, MIT licence). The wording and data are ours.
name: retail
description: Cancels, changes, returns and exchanges a customer's orders.
prompt: >-
  You look after the customers of Harbor Goods, an online shop. You serve one customer in a conversation, and turn down
  anything about someone else's account. Say only what the customer or a tool has told you, and offer no opinions or
  recommendations. If they need something that you have no way to do, tell them that they can ask for a person.
timezone: America/New_York

variables:
  customer:
    type: object
    from: flow
    fields: &customer
      id: text
      name: text
      address: text
      orders: {type: list, of: text}
      methods:
        type: list
        of: {type: object, fields: {id: text, label: text, gift_card: yes_no, balance: &usd {type: money, currency: USD}}}
  order:
    type: object
    from: flow
    fields: &order
      id: text
      customer: text
      status: text
      total: *usd
      paid_with: text
      items: {type: list, of: {type: object, fields: {id: text, product: text, label: text, price: *usd}}}
  # What `choose_swaps` hands back to the actor that ran it.
  swaps:
    type: list
    from: flow
    default: []
    of: &swap {type: object, fields: {old: text, new: text, label: text, extra: *usd}}
  settle_with: {type: object, from: flow, fields: {id: text, label: text, gift_card: yes_no, balance: *usd}}

tools:
  find_by_email:
    input: {email: email}
    output: *customer
    http: {connection: shop, get: /retail/customers}
  find_by_name:
    input: {name: text, zip: digits}
    output: *customer
    http: {connection: shop, get: /retail/customers}
  get_order:
    description: Read one of this customer's orders.
    input: {id: text}
    output: *order
    http: {connection: shop, get: "/retail/orders/{{ args.id }}"}
  get_product:
    description: Read a product's variants, with their prices and whether they are in stock.
    input: {id: text}
    output:
      variants: {type: list, of: {type: object, fields: {id: text, label: text, price: *usd, available: yes_no}}}
    http: {connection: shop, get: "/retail/products/{{ args.id }}"}
  cancel_order:
    input: {order: text, reason: text}
    http: {connection: shop, post: "/retail/orders/{{ args.order }}/cancel"}
  set_order_address:
    input: {order: text, address: text}
    http: {connection: shop, post: "/retail/orders/{{ args.order }}/address"}
  set_order_payment:
    input: {order: text, method: text}
    http: {connection: shop, post: "/retail/orders/{{ args.order }}/payment"}
  set_order_items:
    input: {order: text, swaps: {type: list, of: *swap}, method: text}
    http: {connection: shop, post: "/retail/orders/{{ args.order }}/items"}
  return_items:
    input: {order: text, items: {type: list, of: text}, method: text}
    http: {connection: shop, post: "/retail/orders/{{ args.order }}/return"}
  exchange_items:
    input: {order: text, swaps: {type: list, of: *swap}, method: text}
    http: {connection: shop, post: "/retail/orders/{{ args.order }}/exchange"}
  set_default_address:
    input: {customer: text, address: text}
    http: {connection: shop, post: "/retail/customers/{{ args.customer }}/address"}

rules:
  - {name: read only their own orders, call: get_order, only_if: "customer != null && args.id in customer.orders"}
  - {name: identify before products, call: get_product, only_if: customer != null}

  - {name: confirm a cancellation, call: cancel_order, after: sure_cancel}
  - {name: confirm an order's address, call: set_order_address, after: sure_address}
  - {name: confirm a payment method, call: set_order_payment, after: sure_payment}
  - {name: confirm changed items, call: set_order_items, after: sure_items}
  - {name: confirm a return, call: return_items, after: sure_return}
  - {name: confirm an exchange, call: exchange_items, after: sure_exchange}
  - {name: confirm the account's address, call: set_default_address, after: sure_move}

  - name: cancel only their pending order
    call: cancel_order
    only_if: &pending >-
      customer != null && order != null && args.order == order.id && order.customer == customer.id
      && order.status == 'pending'
  - {name: readdress only their pending order, call: set_order_address, only_if: *pending}
  - {name: recharge only their pending order, call: set_order_payment, only_if: *pending}
  - {name: change only their pending order, call: set_order_items, only_if: *pending}
  - name: return only their delivered order
    call: return_items
    only_if: &delivered >-
      customer != null && order != null && args.order == order.id && order.customer == customer.id
      && order.status == 'delivered'
  - {name: exchange only their delivered order, call: exchange_items, only_if: *delivered}
  - {name: move only their own account, call: set_default_address, only_if: "customer != null && args.customer == customer.id"}

  - {name: two reasons to cancel, call: cancel_order, only_if: "args.reason in ['no longer needed', 'ordered by mistake']"}
  - {name: change an order's items once, call: set_order_items, at_most: 1, per: args.order}
  - {name: exchange once for an order, call: exchange_items, at_most: 1, per: args.order}

handlers:
  failed:
    - say: I'm sorry, I couldn't do that, and nothing has changed.
    - transfer: desk
  human:
    - say: I'm passing you to a colleague. Please hold on.
    - escalate: inbox

# The tasks share `order`, so each is strict: a second request waits its turn.
actors:
  welcome:
    steps:
      - say: Welcome to Harbor Goods.
      - run: identify
      - say: How can I help?
    next: desk

  identify:
    focus: strict
    steps:
      - each: "[1, 2, 3]"
        as: attempt
        do: [{if: customer == null, then: [{run: look_up}]}]
      - if: customer == null
        then: [{end: "Without an account, I can't help here.", outcome: unidentified}]

  look_up:
    variables:
      email: email
      full_name: name
      zip: {type: digits, length: 5}
    steps:
      - {id: ask_email, ask: "What's the email address on your account?", into: email, optional: true}
      - if: email != null
        then:
          - call: find_by_email
            with: {email: "{{ email }}"}
            into: customer
            failed: &not_found [{say: I can't find an account with those details.}, done]
        else:
          - {id: ask_name, ask: "Then what's your full name?", into: full_name}
          - {id: ask_zip, ask: "And your ZIP code?", into: zip}
          - {call: find_by_name, with: {name: "{{ full_name }}", zip: "{{ zip }}"}, into: customer, failed: *not_found}
      - say: Thank you, {{ customer.name }}.

  desk:
    when: A question about their account, their orders or a product.
    prompt: Look things up before you answer. A refund reaches a gift card at once, and anything else in 5 to 7 working days.
    collected: [customer]
    use: [get_order, get_product]

  choose_order:
    variables:
      number: {type: choice, options: "{{ customer.orders }}", description: The order that they mean.}
    steps:
      - run: identify
      - {id: which_order, ask: "Which order is it? You have {{ customer.orders }}.", into: number}
      - {call: get_order, with: {id: "{{ number }}"}, into: order}
      - if: order.customer != customer.id
        then: [{say: That order is not on your account.}, {transfer: desk}]

  cancel:
    when: They want to cancel an order.
    focus: strict
    variables:
      reason: {type: choice, options: [no longer needed, ordered by mistake]}
    steps:
      - run: choose_order
      - if: order.status != 'pending'
        then: [{say: "Order {{ order.id }} is {{ order.status }}, so it can't be cancelled."}, done]
      - {id: why, ask: "Is it no longer needed, or was it ordered by mistake?", into: reason}
      - {id: sure_cancel, confirm: "Cancel order {{ order.id }} as {{ reason }}, and refund {{ order.total }}?"}
      - {call: cancel_order, with: {order: "{{ order.id }}", reason: "{{ reason }}"}}
      - if: customer.methods.exists(m, m.id == order.paid_with && m.gift_card)
        then: [{say: "It's cancelled, and the money is back on your gift card."}]
        else: [{say: "It's cancelled. The refund takes 5 to 7 working days."}]
    next: desk

  readdress:
    when: They want an order sent somewhere else.
    focus: strict
    variables:
      ship_to: {type: text, description: The whole address that the order should go to.}
    steps:
      - run: choose_order
      - if: order.status != 'pending'
        then: [{say: "Order {{ order.id }} is {{ order.status }}, so its address can't be changed."}, done]
      - {id: where_to, ask: "Where should it go?", into: ship_to}
      - {id: sure_address, confirm: "Send order {{ order.id }} to {{ ship_to }}?"}
      - {call: set_order_address, with: {order: "{{ order.id }}", address: "{{ ship_to }}"}}
      - say: It will go there.
    next: desk

  recharge:
    when: They want to pay for an order in another way.
    focus: strict
    variables:
      pay_with:
        type: choice
        options: "{{ customer.methods.filter(m, m.id != order.paid_with && (!m.gift_card || m.balance >= order.total)) }}"
        label: "{{ it.label }}"
    steps:
      - run: choose_order
      - if: order.status != 'pending'
        then: [{say: "Order {{ order.id }} is {{ order.status }}, so its payment can't be changed."}, done]
      - {id: how_to_pay, ask: "How would you like to pay instead?", into: pay_with}
      - {id: sure_payment, confirm: "Charge {{ order.total }} for order {{ order.id }} to your {{ pay_with.label }}?"}
      - {call: set_order_payment, with: {order: "{{ order.id }}", method: "{{ pay_with.id }}"}}
      - say: That's changed. Your first payment comes back at once to a gift card, and otherwise in 5 to 7 working days.
    next: desk

  add_swap:
    variables:
      old:
        type: choice
        options: "{{ order.items.filter(i, !swaps.exists(s, s.old == i.id)) }}"
        label: "{{ it.label }}"
      new: {type: choice, options: "{{ in_stock }}", label: "{{ it.label }}"}
    steps:
      - {id: which_item, ask: "Which item? The order has {{ order.items.map(i, i.label) }}.", into: old}
      - {call: get_product, with: {id: "{{ old.product }}"}, into: product}
      - set: {in_stock: "{{ product.variants.filter(v, v.available && v.id != old.id) }}"}
      - {id: which_variant, ask: "We have {{ in_stock.map(v, v.label) }}. Which would you like?", into: new}
      - set:
          swaps: "{{ swaps + [{'old': old.id, 'new': new.id, 'label': old.label + ' for ' + new.label, 'extra': new.price - old.price}] }}"

  # An order's items can be changed only once, so every swap is gathered before anything is sent.
  choose_swaps:
    variables:
      more: yes_no
      method:
        type: choice
        options: "{{ customer.methods.filter(m, !m.gift_card || m.balance >= sum(swaps.map(s, s.extra))) }}"
        label: "{{ it.label }}"
    steps:
      - set: {swaps: []}
      - {id: next_swap, run: add_swap}
      - if: size(swaps) < size(order.items)
        then:
          - {id: any_more, ask: "This can be done only once for an order. Is there another item to swap?", into: more, again: true}
          - {if: more, then: [{goto: next_swap}]}
      - {id: difference, ask: "Which payment method should settle the difference in price?", into: method}
      - set: {settle_with: "{{ method }}"}

  change_items:
    when: They want another size, colour or model of something in an order that has not been sent yet.
    focus: strict
    steps:
      - run: choose_order
      - if: order.status != 'pending'
        then: [{say: "Order {{ order.id }} is {{ order.status }}, so its items can't be changed."}, done]
      - run: choose_swaps
      - id: sure_items
        confirm: >-
          In order {{ order.id }}, swap {{ swaps.map(s, s.label) }}, and settle {{ sum(swaps.map(s, s.extra)) }} with your
          {{ settle_with.label }}? After that the order can't be changed or cancelled.
        declined: [{say: I've left the order as it was.}, done]
      - {call: set_order_items, with: {order: "{{ order.id }}", swaps: "{{ swaps }}", method: "{{ settle_with.id }}"}}
      - say: The order is changed.
    next: desk

  exchange:
    when: They want to swap something that has been delivered for another size, colour or model.
    focus: strict
    steps:
      - run: choose_order
      - if: order.status != 'delivered'
        then: [{say: "Order {{ order.id }} is {{ order.status }}, so nothing in it can be exchanged."}, done]
      - run: choose_swaps
      - id: sure_exchange
        confirm: >-
          From order {{ order.id }}, exchange {{ swaps.map(s, s.label) }}, and settle {{ sum(swaps.map(s, s.extra)) }} with
          your {{ settle_with.label }}?
        declined: [{say: I've left the order as it was.}, done]
      - {call: exchange_items, with: {order: "{{ order.id }}", swaps: "{{ swaps }}", method: "{{ settle_with.id }}"}}
      - say: The exchange is requested. We'll email you how to send things back, and you needn't order again.
    next: desk

  return:
    when: They want to send back something that has been delivered, for a refund.
    focus: strict
    variables:
      returned: {type: list, options: "{{ order.items }}", label: "{{ it.label }}"}
      refund_to:
        type: choice
        options: "{{ customer.methods.filter(m, m.id == order.paid_with || m.gift_card) }}"
        label: "{{ it.label }}"
    steps:
      - run: choose_order
      - if: order.status != 'delivered'
        then: [{say: "Order {{ order.id }} is {{ order.status }}, so nothing in it can be returned."}, done]
      - {id: which_items, ask: "Which items are you returning? The order has {{ order.items.map(i, i.label) }}.", into: returned}
      - {id: where_refund, ask: "Where should the refund go?", into: refund_to}
      - id: sure_return
        confirm: >-
          From order {{ order.id }}, return {{ returned.map(i, i.label) }}, and refund {{ sum(returned.map(i, i.price)) }} to
          your {{ refund_to.label }}?
      - call: return_items
        with: {order: "{{ order.id }}", items: "{{ returned.map(i, i.id) }}", method: "{{ refund_to.id }}"}
      - say: The return is requested. We'll email you how to send things back.
    next: desk

  move:
    when: They have moved, or want to change the address on their account.
    focus: strict
    variables:
      home: {type: text, description: "Their new address, with street, city, state and ZIP code."}
    phases:
      - {id: known, use: [], do: [{run: identify}]}
      - id: new_home
        goal: We have their new address in full.
        collect: [home]
      - id: save_home
        use: []
        do:
          - {id: sure_move, confirm: "Make {{ home }} the address on your account?"}
          - {call: set_default_address, with: {customer: "{{ customer.id }}", address: "{{ home }}"}}
          - say: That's saved. Orders that you have already placed keep their address.
    next: desk

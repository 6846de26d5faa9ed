name: states
prompt: You run a shop.
tools:
  stock: {http: {connection: api, get: /stock}}
  pay: {http: {connection: api, post: /pay}}
  points: {http: {connection: api, get: /points}}
graph:
  nodes:
    browsing: {state: Help them browse., use: [stock]}
    paying: {state: Take payment., use: [pay]}
    member: {state: They are a member., lane: account, value: integer, use: [points]}
    hello: {say: Hello.}
    offers: {say: Two offers today.}
    till: {say: To the till.}
    wants_to_pay: {evaluate: They want to pay.}
    wants_to_browse: {evaluate: They want to browse.}
    joins: {event: {name: joined}}
    leaves: {event: {name: left}}
    asks: {event: {name: status}}
    nudged: {event: {name: browse}}
    join: {change: {enter: [member], values: {member: 5}}}
    leave: {change: {leave: [member]}}
    is_member: {if: states.member.on}
    level: {say: "Member: {{ states.member.value != null && states.member.value == 5 }}."}
    guest: {say: A guest.}
    back: {jump: browsing}
    why: {note: Documentation does nothing.}
    buys: {scenario: They buy., nodes: [browsing, paying]}
  edges:
    - start -> browsing
    - browsing -> hello
    - browsing -> offers
    - browsing -> wants_to_pay
    - wants_to_pay.yes -> paying -> till
    - paying -> wants_to_browse
    - wants_to_browse.yes -> back
    - joins -> join
    - leaves -> leave
    - nudged -> browsing
    - asks -> is_member
    - is_member.yes -> level
    - is_member.no -> guest

name: ports
variables:
  size: {type: choice, options: [small, large, odd]}
tools:
  save: {http: {connection: api, post: /save}}
graph:
  nodes:
    size_q: {ask: "Which size?", into: size, tries: 1}
    pick: {switch: size}
    sure: {confirm: "Small, then?"}
    store: {call: save}
    staff: {ask_person: "Large?", buttons: [OK], within: 1h}
    weird: {judge: "Is it a joke?"}
    first: {say: First.}
    second: {say: Second.}
    no_size: {end: No size.}
    refused: {end: Refused.}
    broke: {end: Broke.}
    unsure: {end: Unsure.}
    late: {end: Late.}
    fine: {end: Fine.}
  edges:
    - start -> size_q -> pick
    - size_q.failed -> no_size
    - pick.small -> sure -> store
    - store -> first
    - store -> second
    - store -> fine
    - sure.declined -> refused
    - store.failed -> broke
    - store.unknown -> unsure
    - pick.large -> staff -> fine
    - staff.expired -> late
    - pick.else -> weird
    - weird.yes -> refused
    - weird.no -> fine
    - weird.unclear -> unsure

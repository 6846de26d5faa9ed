name: within
variables:
  city: {type: choice, options: [Oslo, Rome]}
  nights: {type: integer, valid: nights > 0}
  guests: integer
  beds: integer
tools:
  quote: {input: {city: text, nights: integer}, output: {price: integer}, http: {connection: api, get: /quote}}
  book: {input: {price: integer}, http: {connection: api, post: /book}}
steps:
  - {id: city_q, ask: "Which city?", into: city}
  - say: "{{ city }} is lovely."
  - {id: nights_q, ask: "How many nights?", into: nights}
  - {if: nights > 7, then: [{set: {long: true}}, {say: A long stay.}]}
  - {call: quote, with: {city: "{{ city }}", nights: "{{ nights }}"}, into: offer}
  - say: Breakfast is included.
  - say: It costs {{ offer.price }}.
  - {id: guests_q, ask: "How many guests?", into: guests}
  - {id: sure, confirm: "Book at {{ offer.price }}?"}
  - {id: beds_q, ask: "Beds for {{ guests }}?", into: beds}
  - {call: book, with: {price: "{{ offer.price }}"}}
  - {id: last, ask: "Anything else?", into: rest}

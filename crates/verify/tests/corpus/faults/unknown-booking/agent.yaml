name: unknown-booking
prompt: You book tables.
tools:
  book: {http: {connection: api, post: /book}}
  menu: {http: {connection: api, get: /menu}}

- name: a value is replaced when an earlier judgment, asked again, comes out the same
  turns:
    - &floor {user: the floor, model: {values: {damage: the floor}, answers: {details: true}}, expect: {at: when}}
    - {user: I mean the roof, model: {values: {damage: the roof}, answers: {details: true}}, expect: {vars: {damage: the roof}, at: when}}

- name: a value stays when the judgment comes out differently
  turns:
    - *floor
    - {user: I mean stuff, model: {values: {damage: stuff}, answers: {details: false}}, expect: {vars: {damage: the floor}, said: [Too late.]}}

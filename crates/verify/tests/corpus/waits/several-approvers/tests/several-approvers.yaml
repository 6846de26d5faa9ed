- name: until holds it open, and a repeated click counts once
  inputs: &board {board: [ann, bo, cy]}
  turns:
    - {click: {choice: For, by: ann}, expect: {status: parked}}
    - {click: {choice: For, by: ann}, expect: {status: parked}}
    - {click: {choice: For, by: eve}, expect: {status: parked}}
    - restart:
    - {click: {choice: Against, by: bo}, expect: {status: parked}}
    - {click: {choice: For, by: cy}, expect: {said: ["2 for, 1 against, of 3."]}}

- name: each person's latest click counts
  inputs: *board
  turns:
    - click: {choice: For, by: ann}
    - click: {choice: Against, by: ann}
    - {click: {choice: For, by: bo}, expect: {status: parked}}
    - {click: {choice: Against, by: bo}, expect: {said: ["0 for, 2 against, of 2."]}}

- name: with no within it waits for ever, whatever expires says
  inputs: *board
  turns:
    - {advance: 400d, expect: {status: parked}}

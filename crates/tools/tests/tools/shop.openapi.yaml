openapi: 3.0.3
info: {title: Shop, version: "1"}
servers: [{url: "https://never-used.test"}]
paths:
  /orders/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: orders.get
      summary: Read one order.
      parameters:
        - {name: tag, in: query, schema: {type: array, items: {type: string}}}
        - {name: fields, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: filter, in: query, style: deepObject, schema: {type: object}}
        - {name: more, in: query, schema: {type: object}}
        - {name: key, in: query, schema: {type: string}}
        - {name: X-Region, in: header, schema: {type: string, enum: [no, se]}}
      responses:
        200:
          description: The order.
          content: {application/json: {schema: {$ref: "shop.schemas.json#/Order"}}}
    put:
      parameters: [{name: Idempotency-Key, in: header, schema: {type: string}}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "shop.schemas.json#/Order"}}}
      responses: {204: {description: Saved.}}
  /record:
    post:
      operationId: record
      requestBody: {content: {application/x-www-form-urlencoded: {schema: {type: object}}}}
      responses: {204: {description: Saved.}}
components:
  parameters:
    id: {name: id, in: path, required: true, description: Its number., schema: {type: string}}

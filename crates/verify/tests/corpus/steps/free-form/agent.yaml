name: free-form
prompt: You answer questions about bicycles.
tools:
  stock: {input: {item: text}, http: {connection: shop, get: /stock}}

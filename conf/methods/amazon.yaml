# Item-to-item cosine
amazon:
  _target_: bench.methods.amazon.Amazon

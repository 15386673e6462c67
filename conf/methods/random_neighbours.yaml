# Cosine-N over users drawn at random, as a control
random_neighbours:
  _target_: bench.methods.random_neighbours.RandomNeighbours

# EASE: ridge regression of each item on the others
ease:
  _target_: bench.methods.ease.Ease

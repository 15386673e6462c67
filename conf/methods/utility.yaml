# Any method's scores times a power of utility: EASE, unless methods.utility.method._target_ names another
utility:
  _target_: bench.methods.utility.Utility
  method:
    _target_: bench.methods.ease.Ease

# A subset of your own copy of the Netflix Prize data: dataset.path=FOLDER
_target_: bench.data.netflix.Netflix

# Your own files: dataset.interactions=PATH [dataset.social=PATH]
_target_: bench.data.files.Files

import sys

from bench.cli.main import main
from bench.console import spell_out_streams

if __name__ == "__main__":
    spell_out_streams()
    sys.exit(main(sys.argv[1:]))

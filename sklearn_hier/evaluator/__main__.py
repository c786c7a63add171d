import sys

from sklearn_hier.evaluator import main

if __name__ == "__main__":
    sys.exit(main())

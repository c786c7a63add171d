import sys

from sklearn_hier.evaluator import program

if __name__ == "__main__":
    sys.exit(program())

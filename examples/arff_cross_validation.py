"""Cross-validate on a Clus ARFF file: the one given as an argument, or a small invented one."""

import sys
from pathlib import Path

from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold, cross_validate

from sklearn_hier import HierarchicalLabelBinarizer, get_scorers
from sklearn_hier.io import load_arff

path = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent / "files/patients.arff"
dataset = load_arff(path, drop_unlabelled=True)
binarizer = HierarchicalLabelBinarizer(dataset.hierarchy).fit()
names = ["hierarchical_f1", "lca_f1"]
result = cross_validate(
    RandomForestClassifier(50, random_state=0),
    dataset.data,
    binarizer.transform(dataset.target),
    scoring=get_scorers(names, hierarchy=dataset.hierarchy, classes=binarizer.classes_),
    cv=KFold(3, shuffle=True, random_state=0),
    error_score="raise",
)
for name in names:
    print(f"{name:<16}{result[f'test_{name}'].mean():.3f}")

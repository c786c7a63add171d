"""ARFF data sets in the dialects of Weka, Clus, MEKA and Mulan, and the output of Weka."""

"""The formats of single fields: TREC, BioASQ and CAFA."""

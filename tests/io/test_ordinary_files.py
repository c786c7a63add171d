"""One model's answers, saved as common tools save them. Each file gives the right score, either at
once or after one question."""

import csv
import io
import json
import random

import pytest

from tests.helpers.cases import Cases

rng = random.Random(1)
N = 200
ROWS = range(N)
WORDS = ["cat", "dog", "fox", "owl", "oak", "elm", "fir", "yew", "cod", "eel", "ray", "gar"]
TOPS = ["beast", "tree", "fish"]
CLASS_IDS = range(len(WORDS))


def model(accuracy):
    return [x if rng.random() < accuracy else rng.choice(CLASS_IDS) for x in TRUE]


def probabilities(best):
    weights = [rng.random() + 3 * (x == best) for x in CLASS_IDS]
    return [round(x / sum(weights), 4) for x in weights]


def words(ids):
    return [WORDS[x] for x in ids]


def top_ids(ids):
    return [x // 4 for x in ids]


def tops(ids):
    return [TOPS[x] for x in top_ids(ids)]


def indicators(sets):
    """A column for each class."""
    return [[int(x in labels) for labels in sets] for x in CLASS_IDS]


def table(header, *columns, rows=None, sep=","):
    writer = csv.writer(text := io.StringIO(), delimiter=sep, lineterminator="\n")
    writer.writerows([header.split(",")] if header else [])
    writer.writerows(zip(*columns) if rows is None else rows)
    return text.getvalue()


def long_rows(sets, cells):
    return [[doc, *cells(n, x)] for doc, ids in zip(IDS, sets) for n, x in enumerate(ids)]


def f1(true, predicted):
    pairs = [
        [set(x) if isinstance(x, list) else {x} for x in pair] for pair in zip(true, predicted)
    ]
    return 2 * sum(len(t & p) for t, p in pairs) / sum(len(t) + len(p) for t, p in pairs)


TRUE = [x if x in CLASS_IDS else rng.choice(CLASS_IDS) for x in ROWS]
PRED, BETTER = model(0.6), model(0.8)
TRUE_SETS = [sorted(rng.sample(CLASS_IDS, rng.randint(1, 3))) for _ in ROWS]
PRED_SETS = [x if rng.random() < 0.4 else sorted({x[0], rng.choice(CLASS_IDS)}) for x in TRUE_SETS]
TOP3 = [[x, *rng.sample([other for other in CLASS_IDS if other != x], 2)] for x in PRED]
BY_RANK = list(zip(*TOP3))
SCORES = list(zip(*map(probabilities, PRED)))
IDS = [f"img_{x:04}.jpg" for x in ROWS]
TEXTS = [f"some words number {x} here" for x in ROWS]
SURE = [round(rng.uniform(0.3, 1), 3) for _ in ROWS]
FOLDS = [x % 5 for x in ROWS]
FEATURES = [[rng.randrange(2) for _ in ROWS] for _ in range(3)]
SHUFFLED = rng.sample(ROWS, N)
T, P = words(TRUE), words(PRED)
BINARY_TRUE, BINARY_PRED = [x % 2 for x in TRUE], [x % 2 for x in PRED]

F1 = {"flat_f1": f1(TRUE, PRED), "n_samples": N}
OF_SETS = {"flat_f1": f1(TRUE_SETS, PRED_SETS)}
BINARY = {"flat_f1": f1(BINARY_TRUE, BINARY_PRED)}
OF_PATHS = {"hierarchical_f1": (F1["flat_f1"] + f1(top_ids(TRUE), top_ids(PRED))) / 2}
EDGES = table("", tops(CLASS_IDS), WORDS, sep="\t")
GOLD, RUN = table("id,label", IDS, T), table("id,pred", IDS, P)
INTEGER_GOLD = table("id,label", IDS, TRUE)
CLASSES, NUMBERS = ",".join(WORDS), ",".join(map(str, CLASS_IDS))

NOT_SAID, EITHER = "does not say which columns", "does not say whether the labels"
TWICE, JOINED = "have a label twice", "several labels in one cell"
STEPS, DIFFERS = "steps of a path?", "differs among the rows of one id"

CASES = Cases()
scored, asked, refused = CASES.scored, CASES.asked, CASES.refused

# fmt: off
# The ids
scored("kaggle", F1, g=GOLD, p=table("id,label", IDS, P))
scored("label-first", F1, g=table("label,id", T, IDS), p=table("label,id", P, IDS))
scored("titanic", BINARY, g=table("PassengerId,Survived", range(892, 892 + N), BINARY_TRUE),
       p=table("PassengerId,Survived", range(892, 892 + N), BINARY_PRED))
scored("glue", F1, g=table("idx,sentence,label", ROWS, TEXTS, T, sep="\t"),
       p=table("index,prediction", ROWS, P, sep="\t"))
scored("index-then-ids", F1, g=table("Unnamed: 0,sku,label", ROWS, IDS, T), p=RUN)
scored("one-column", F1, g=table("label", T), p=table("pred", P))
scored("german-excel", F1, g=table("Nr,Befund", ROWS, T, sep=";"),
       p=table("Nr,Vorschlag", ROWS, P, sep=";"))
scored("between-spaces", F1, g=table("", IDS, T, sep=" "), p=table("", IDS, P, sep=" "))
scored("two-word-lines", {"flat_f1": 0}, g="heart attack\nheart failure\nskin cancer\n" * 3,
       p="heart failure\nskin cancer\nheart attack\n" * 3)
asked("long-between-spaces", OF_SETS, question=JOINED, answer="--delimiter space",
      g=table("", rows=long_rows(TRUE_SETS, lambda n, x: [WORDS[x]]), sep=" "),
      p=table("", rows=long_rows(PRED_SETS, lambda n, x: [WORDS[x]]), sep=" "))
asked("whales", {"n_samples": N}, g=table("Image,Id", IDS, T), p=table("Image,Id", IDS, P),
      question="repeat while no label does", answer="--id-column Image")
asked("shuffled-index", F1, g=table(",label", SHUFFLED, T), p=table(",pred", ROWS, P),
      question="in order in only one", answer="--id-column none")
asked("counted-from-1-and-0", F1, "--extra skip", g=table("id,label", range(1, N + 1), T),
      p=table("id,pred", ROWS, P), question="from 0 and from 1", answer="--id-column none")
asked("series-without-a-name", F1, g=table("0", TRUE), p=table("0", PRED),
      question="is '0' a header?", answer="--header yes")
asked("run-without-ids", F1, g=GOLD, p=table("prediction", P), question="only one column",
      answer="--id-column p=none")
asked("blank-line-without-ids", {"flat_f1": 2 / 3}, g="label\na\n\nb\nb\n", p="label\na\nb\n\nb\n",
      question="this line is blank", answer="--lines")
asked("ids-in-two-columns", F1, question=DIFFERS, answer="--id-column doc,sent",
      g=table("doc,sent,label", [x // 4 for x in ROWS], [x % 4 for x in ROWS], T),
      p=table("doc,sent,pred", [x // 4 for x in ROWS], [x % 4 for x in ROWS], P))
asked("days-are-no-ids", F1, question=TWICE, answer="--id-column none",
      g=table("day,label", [f"2026-01-{x // 8 + 1:02}" for x in ROWS], T),
      p=table("day,pred", [f"2026-01-{x // 8 + 1:02}" for x in ROWS], P))

# The column of labels
scored("features-kept", F1, g=table("id,smoker,male,fever,label", IDS, *FEATURES, T),
       p=table("id,smoker,male,fever,pred", IDS, *FEATURES, P))
scored("two-result-files", F1, g=table("id,label,pred", IDS, T, words(BETTER)),
       p=table("id,label,pred", IDS, T, P))
scored("folds", F1, g=table("image,label,fold", IDS, TRUE, FOLDS), p=table("image,pred", IDS, PRED))
scored("names-beside-ids", F1, g=table("id,label,label_name", IDS, TRUE, T),
       p=table("id,pred", IDS, PRED))
asked("pycaret", F1, g=table("id,age,species", IDS, FOLDS, T),
      p=table("id,age,species,prediction_label,prediction_score", IDS, FOLDS, T, P, SURE),
      question=NOT_SAID, answer="--true-column species")
asked("seurat", F1, g=table(",orig.ident,celltype", IDS, ["pbmc"] * N, T),
      p=table(",predicted.id,prediction.score.max", IDS, P, SURE), question=NOT_SAID,
      answer="--true-column celltype --pred-column predicted.id")
asked("old-label", F1, g=table("id,label,old_label", IDS, T, words(BETTER)), p=RUN,
      question=EITHER, answer="--true-column label")
asked("final-label", F1, g=GOLD, p=table("id,prediction,final_label", IDS, words(BETTER), P),
      question=EITHER, answer="--pred-column final_label")
for heading in "output", "response", "gpt4":
    asked(f"copy-of-the-truth-beside-{heading}", F1, g=GOLD, h=EDGES, question=EITHER,
          p=table(f"id,label,{heading}", IDS, T, P), answer=f"--pred-column {heading}")
refused("copy-beside-other-names", "a copy of the truth", g=GOLD,
        p=table("id,label,output", IDS, T, [f"LABEL_{x}" for x in PRED]))
asked("own-column-in-both", F1, g=table("id,category,kind", IDS, tops(TRUE), T),
      p=table("id,category,kind", IDS, tops(PRED), P), question="has other values in it",
      answer="--true-column kind --pred-column kind")
asked("confidence-in-a-truth", F1, g=table("id,label,label_confidence", IDS, T, SURE), p=RUN,
      question="holds no grades", answer="--true-column label")
refused("labels-lost", "no predicted label", g=GOLD, p=table("id,label", IDS, [""] * N))
refused("labels-lost-beside-scores", "no predicted label", g=GOLD, h=EDGES,
        p=table("id,label,score", IDS, [""] * N, SURE))
refused("zeros-lost-in-some", "drops zeros", g="id,label\na,4410\nb,052030\n",
        p="id,label\na,004410\nb,052030\n")

# Both sides in one file
scored("both-sides", F1, g=table("y_true,y_pred", TRUE, PRED))
scored("both-sides-with-texts", F1, g=table("text,label,prediction,confidence", TEXTS, T, P, SURE))
scored("truth-beside-scores", F1, "--top-k 1", g=table(f"y_true,{CLASSES}", T, *SCORES))
asked("human-and-models", F1, g=table("sku,human,model_a,model_b", IDS, T, P, words(BETTER)),
      question="the truth and the predictions", answer="--true-column human --pred-column model_a")
asked("tidymodels", BINARY, question=NOT_SAID, answer="--pred-column .pred_class",
      g=table(".pred_class,.pred_0,.pred_1,truth", BINARY_PRED, SURE, SURE, BINARY_TRUE))
asked("two-columns-of-0-and-1", BINARY, g=table("id,doctor,model", IDS, BINARY_TRUE, BINARY_PRED),
      question=NOT_SAID, answer="--true-column doctor --pred-column model")
asked("systems-stacked", {"n_samples": 2 * N}, question="Is each row a sample?",
      g=table("id,arm,gold,pred", IDS * 2, ["a"] * N + ["b"] * N, T * 2, P * 2),
      answer="--id-column none")
scored("systems-stacked-by-group", {"n_samples": 2 * N}, "--by arm",
       g=table("id,arm,gold,pred", IDS * 2, ["a"] * N + ["b"] * N, T * 2, P * 2))

# Levels
scored("levels", OF_PATHS, g=table("id,level1,level2", IDS, top_ids(TRUE), TRUE),
       p=table("id,level1,level2", IDS, top_ids(PRED), PRED))
scored("levels-from-the-bottom", OF_PATHS, g=table("id,l2,l1", IDS, T, tops(TRUE)),
       p=table("id,l2,l1", IDS, P, tops(PRED)))
scored("levels-beside-a-hierarchy", OF_PATHS, h=EDGES, p=RUN,
       g=table("id,Tier 1,Tier 2", IDS, tops(TRUE), T))
scored("levels-of-both-sides", OF_PATHS,
       g=table("true_l1,true_l2,pred_l1,pred_l2", tops(TRUE), T, tops(PRED), P))
asked("numbered-categories", OF_PATHS, question=STEPS, answer="--levels",
      g=table("id,category_1,category_2", IDS, tops(TRUE), T),
      p=table("id,category_1,category_2", IDS, tops(PRED), P))
asked("class-and-its-parent", F1, h=EDGES, g=table("", IDS, T, tops(TRUE)), question=STEPS,
      p=table("", IDS, P, tops(PRED)), answer="--true-column 2 --pred-column 2")
for header, cause in ("", TWICE), ("category,subcategory", "holds the ids"), ("l1,l2", "the ids"):
    asked(f"levels-without-ids-{header}", OF_PATHS, "--levels", g=table(header, tops(TRUE), T),
          p=table(header, tops(PRED), P), question=cause, answer="--id-column none")
scored("spaces-in-paths", OF_PATHS, "--path-separator ;",
       g=table("Feature ID,Taxon", IDS, map("{}; {}".format, tops(TRUE), T)),
       p=table("Feature ID,Taxon,Confidence", IDS, map("{};{}".format, tops(PRED), P), SURE))
asked("paths-of-classes", F1, h=EDGES, question=JOINED,
      answer="--label-separator / --layout levels",
      g=table("id,label", IDS, map("{}/{}".format, tops(TRUE), T)),
      p=table("id,label", IDS, map("{}/{}".format, tops(PRED), P)))

# Lists of columns
scored("top-3", {"flat_f1": f1(TRUE, TOP3)}, g=GOLD,
       p=table("id,top1,top2,top3", IDS, *map(words, BY_RANK)))
scored("top-3-in-any-order", F1, "--top-k 1", g=GOLD,
       p=table("id,top10,top2,top1", IDS, *map(words, BY_RANK[::-1])))
scored("top-3-without-a-header", {"flat_f1": f1(TRUE, TOP3)}, g=table("", IDS, T, sep="\t"),
       p=table("", IDS, *map(words, BY_RANK), sep="\t"))
scored("excel-spill", {"flat_f1": f1(TRUE, PRED_SETS)}, g=GOLD,
       p=table("id,predicted,,", rows=[[x, *words(ids)] for x, ids in zip(IDS, PRED_SETS)]))
asked("two-models", F1, g=GOLD, p=table("id,pred1,pred2", IDS, P, words(BETTER)), question=TWICE,
      answer="--pred-column pred1")
asked("truth-beside-the-prediction", F1, g=table("", IDS, T), p=table("", IDS, T, P),
      question=TWICE, answer="--pred-column 3")
asked("right-or-wrong", F1, g=table("", IDS, TRUE), question="as no list would",
      p=table("", IDS, PRED, [int(x == y) for x, y in zip(TRUE, PRED)]), answer="--pred-column 2")
asked("notes", F1, g=table("", IDS, T, ["", *TEXTS[1:]], sep="\t"), p=table("", IDS, P, sep="\t"),
      question="little in common", answer="--true-column 2")

# Several rows for each id
scored("aspects", OF_SETS,
       g=table("EntryID,term,aspect", rows=long_rows(TRUE_SETS, lambda n, x: [WORDS[x], x // 4])),
       p=table("EntryID,term", rows=long_rows(PRED_SETS, lambda n, x: [WORDS[x]])))
asked("sequence-numbers", OF_SETS, question=NOT_SAID, answer="--true-column icd_code",
      g=table("hadm_id,seq_num,icd_code", rows=long_rows(TRUE_SETS, lambda n, x: [n, WORDS[x]])),
      p=table("hadm_id,icd_code", rows=long_rows(PRED_SETS, lambda n, x: [WORDS[x]])))
TWO_MODELS = [[x, name, y] for x, *ys in zip(IDS, P, words(BETTER)) for name, y in zip("ab", ys)]
refused("two-models-in-rows", DIFFERS, g=GOLD, p=table("id,model,pred", rows=TWO_MODELS))
refused("two-models-in-rows-named", DIFFERS, "--pred-column answer", g=GOLD,
        p=table("id,model,answer", rows=TWO_MODELS))
refused("two-truths", "a second time", g=table("id,label", IDS * 2, T + words(BETTER)), p=RUN)

# Scores
scored("confidences", F1, g=GOLD, p=table("id,label,score", IDS, P, SURE))
scored("confidences-without-a-header", F1, g=table("", IDS, TRUE), p=table("", IDS, PRED, SURE))
scored("long-scores", F1, "--top-k 1", g=GOLD,
       p=table("id,label,score", rows=long_rows(TOP3, lambda n, x: [WORDS[x], 0.9 - n / 4])))
scored("labels-and-scores-in-turn", F1, "--top-k 1", g=GOLD,
       p=table("id,pred1,prob1,pred2,prob2", IDS, words(BY_RANK[1]), [0.1] * N, P, SURE))
scored("one-score-beside-a-list", F1, "--top-k 1", g=GOLD,
       p=table("id,top1,top2,top3,score", IDS, *map(words, BY_RANK), SURE))
scored("matrix", F1, "--top-k 1", g=GOLD, p=table(f"id,{CLASSES}", IDS, *SCORES))
scored("unnamed-array", F1, "--top-k 1", g=table("", TRUE), p=table("", *SCORES, sep=" "))
scored("arrays-in-cells", F1, "--top-k 1", g=INTEGER_GOLD,
       p=table("id,probs", IDS, (str(list(row)) for row in zip(*SCORES))))
scored("jigsaw", OF_SETS, g=table(f"id,text,{CLASSES}", IDS, TEXTS, *indicators(TRUE_SETS)),
       p=table(f"id,{CLASSES}", IDS, *indicators(PRED_SETS)))
scored("a-class-named-y", {"flat_f1": 2 / 3}, g="id,x,y\na,1,0\nb,0,1\nc,1,0\n",
       p="id,x,y\na,1,0\nb,0,1\nc,0,1\n")
asked("matrix-and-entropy", F1, "--top-k 1", g=GOLD, question="'uncertainty'",
      p=table(f"id,{CLASSES},uncertainty", IDS, *SCORES, SURE), answer="--score-column 2-13")
asked("best-class-ids", F1, "--top-k 1", g=INTEGER_GOLD, p=table("id,0,1,2", IDS, *BY_RANK),
      question="Is it a matrix?", answer="--layout p=rows")
asked("binary-features", BINARY, g=table("id,a,b,c,y", IDS, *FEATURES, BINARY_TRUE),
      p=table("id,a,b,c,y", IDS, *FEATURES, BINARY_PRED), question="copies of the truth's",
      answer="--true-column y --pred-column y")
refused("multi-hot-cells", "without names",
        g=table("id,labels", IDS, (str(list(row)) for row in zip(*indicators(TRUE_SETS)))),
        p=table("id,preds", IDS, (str(list(row)) for row in zip(*indicators(PRED_SETS)))))


# Lists within cells
def cells(write_cell):
    sides = zip("gp", (TRUE_SETS, PRED_SETS))
    return {name: table("id,labels", IDS, (write_cell(words(x)) for x in y)) for name, y in sides}


scored("python-lists", OF_SETS, **cells(str))
scored("spark-lists", OF_SETS, **cells(lambda labels: f"[{', '.join(labels)}]"))
scored("postgres-lists", OF_SETS, **cells(lambda labels: "{" + ",".join(labels) + "}"))
for name, mark in {"newline": "\n", "space": " ", "/": "/", "#": "#", "|": "|", ",": ", "}.items():
    scored(f"classes-between-{name}", OF_SETS, h=EDGES, **cells(mark.join))
    asked(f"labels-between-{name}", OF_SETS, question=JOINED, **cells(mark.join),
          answer=f"--label-separator '{name}'")
scored("a-mark-for-each-file", OF_SETS, "--unknown penalize", h=EDGES, g=cells(";".join)["g"],
       p=cells(", ".join)["p"])
refused("r-vectors", "part of a list", **cells(lambda x: f"c({json.dumps(x)[1:-1]})"))
refused("nested-replies", "make_report",
        **cells(lambda x: json.dumps({"choices": x}) if x[1:] else x[0]))

# Ranked lists
PLACES = [rng.randrange(5) for _ in range(30)]
MRR = {"mrr": sum(1 / (x + 1) for x in PLACES) / 30}
RELEVANT = [[f"what is thing {n}", f"c{n}_{x}"] for n, x in enumerate(PLACES)]
RANKED = [[f"what is thing {n}", f"c{n}_{x}", x + 1] for n in range(30) for x in range(5)]
scored("chunks", MRR, "retrieval", g=table("question,chunk_id", rows=RELEVANT),
       p=table("question,chunk_id", rows=[row[:2] for row in RANKED]))
scored("ranks", MRR, "retrieval", g=table("docid,qid", rows=[row[::-1] for row in RELEVANT]),
       p=table("qid,docid,rank", rows=RANKED[::-1]))
scored("bm25", MRR, "retrieval", g=table("", rows=RELEVANT, sep="\t"),
       p=table("", rows=[[*row[:2], 20.5 - row[2]] for row in RANKED], sep="\t"))
asked("distances-as-scores", MRR, "retrieval", g=table("query,item", rows=RELEVANT),
      p=table("query,item,rank,score", rows=[[*row, row[2] / 7] for row in RANKED]),
      question="Is a lower one better?", answer="--layout p=ranks")
asked("distances-without-a-header", MRR, "retrieval", g=table("", rows=RELEVANT, sep="\t"),
      p=table("", rows=[[*row[:2], row[2] / 7] for row in RANKED], sep="\t"),
      question="Is a lower one better?", answer="--layout p=ranks")
asked("unsorted-scores-left-unnamed", MRR, "retrieval --pred-column passage",
      g=table("query,item", rows=RELEVANT), question=DIFFERS, answer="--score-column score",
      p=table("query,passage,score", rows=[[*row[:2], 1 / row[2]] for row in RANKED[::-1]]))
# fmt: on


@pytest.mark.parametrize("case", CASES, ids=str)
def test_file(case, write, command):
    case.check(write, command)

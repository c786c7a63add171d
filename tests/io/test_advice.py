"""The flags that a refusal names lead to the right score."""

import io
import re
import shlex

import numpy as np
import pytest

TRUTH = "d1\tFlu\nd2\tGout\nd3\tFlu\nd4\tRash\n"
RUN = "d1\tFlu\nd2\tFlu\nd3\tFlu\nd4\tRash\n"  # three of four
WORDY = "ann\tFlu\nbob\t{}\ncyril\tFlu\ndora\tRash\n"
CODES = "d1\t250.1\nd2\t401.9\nd3\t250.1\nd4\t428.1\n"
PATHS = "id,top,sub\nd1,A,a\nd2,A,b\nd3,B,c\nd4,B,d\n"
BOTH = "id,first,second\nd1,Flu,Flu\nd2,Gout,Flu\nd3,Flu,Flu\nd4,Rash,Rash\n"
BITS = "d1,1,0,0\nd2,1,0,0\nd3,1,0,0\nd4,0,0,1\n"
NUMBERED = "d1,Flu,1\nd1,Gout,0\nd2,Flu,1\nd2,Gout,0\nd3,Flu,1\nd3,Rash,0\nd4,Rash,1\nd4,Flu,0\n"
OTHER_FILES = {
    "classes": "Flu\nGout\nRash\n",
    "h": "ill Flu\nill Gout\nill Rash\n",
    "upside": "Flu ill\nGout ill\nRash ill\nCold ill\nPox ill\nMumps ill\n",
    "words": "d1 keep\nd2 keep\nd3 keep\nd4 keep\n",
}


def arrays(**named):
    np.savez(file := io.BytesIO(), **named)
    return file.getvalue()


#: The truth; the run; the first flags; and the advice, with what the user must fill in after "+".
CASES = [
    (TRUTH, RUN.encode("utf-16"), "", "--encoding p=utf-16"),
    (TRUTH, RUN.encode("utf-16-le"), "", "--encoding p=utf-16-le"),
    (
        TRUTH.replace("Flu", "Flü"),
        RUN.replace("Flu", "Flü").encode("cp1252"),
        "",
        "--encoding p=cp1252",
    ),
    (WORDY.format("Gout"), "who\tWhat\n" + WORDY.format("Flu"), "", "--header p=yes"),
    (TRUTH, RUN + "d9\tFlu\n", "", "--extra skip"),
    (TRUTH, RUN.replace("d1\tFlu", "d1\tFlu|Gout"), "--top-k 1", "--label-separator 'p=|'"),
    (TRUTH, RUN.replace("d1\tFlu", "d1\tFlu Gout"), "--top-k 1", "--label-separator p=space"),
    (TRUTH, RUN + "d1\tGout\n", "--top-k 1", "--layout p=long"),
    (TRUTH, BITS, "", "--classes + classes"),
    (TRUTH, NUMBERED, "--top-k 1", "--score-column + 3"),
    (
        TRUTH,
        "id,code,place\nd1,Rash,7\n" + NUMBERED.replace(",0", ",3"),
        "--top-k 1",
        "--score-column + place --layout p=ranks",
    ),
    (
        CODES,
        "d1,250.1,9.5\nd2,250.1,7.5\nd3,250.1,8.5\nd4,428.1,3.5\n",
        "--top-k 1",
        "--score-column + 3",
    ),
    *(
        (TRUTH, RUN.replace("\n", f"\t{cell}\n"), "", "--pred-column + 2")
        for cell in ("2024-01-02", "93%", "run7")
    ),
    (CODES.replace("\n", "\tBPO\n"), CODES.replace("401.9", "250.1"), "", "--true-column + 2"),
    (re.sub(r"(d.)\t", r"\1\tThe note on patient \1 says\t", TRUTH), RUN, "", "--true-column + 3"),
    (TRUTH.replace("\n", "\ttest\n"), RUN, "", "--true-column + 2"),
    (
        re.sub(r"d(.)\t", r"d\1\tv\1\t", CODES),
        CODES.replace("401.9", "250.1"),
        "",
        "--true-column + 3",
    ),
    (TRUTH, RUN.replace("\n", "\t0.5\t0.2\t0.3\n"), "", "--pred-column + 2"),
    (
        TRUTH,
        "id\tcode\tdistance\nd1\tGout\t0.9\n" + RUN.replace("\n", "\t0.1\n"),
        "--top-k 1",
        "--score-column + distance --layout p=ranks",
    ),
    ("Flu,Flu\nGout,Flu\nFlu,Flu\nRash,Rash\n", None, "", "--true-column + 1 --pred-column 2"),
    (BOTH, None, "", "--true-column + first --pred-column second"),
    (PATHS, PATHS.replace("A,b", "A,a"), "", "--levels"),
    ("Flu\nGout\nFlu\nRash\n", '[["Flu"], ["Flu"], ["Flu"], ["Rash"]]', "", "--lines"),
    (TRUTH, arrays(x=[1, 2, 3, 4], y=["Flu", "Flu", "Flu", "Rash"]), "", "--pred-column + y"),
    (TRUTH, RUN.replace("d2\tFlu", "d2\tgout"), "", "--literal-labels"),
    (TRUTH, RUN.replace("d2\tFlu", "d2\tPox"), "-H h", "--unknown isolate"),
    (TRUTH, RUN, "-H upside", "--child-first"),
    (TRUTH, RUN, "-b words", "--filter-negative + drop"),
]


@pytest.mark.parametrize(("truth", "run", "flags", "advice"), CASES, ids=[x[3] for x in CASES])
def test_advice_leads_to_the_right_score(write, command, truth, run, flags, advice):
    for name, text in OTHER_FILES.items():
        write(name, text)
    given = ["-g", write("g", truth), "-p", write("p", run) if run else "g", *flags.split()]
    assert advice.partition(" +")[0] in command.refusal(*given)
    report = command.json(*given, *shlex.split(advice.replace(" +", "")), "--metrics", "flat_f1")
    assert (report["n_samples"], report["scores"]) == (4, {"flat_f1": 0.75})


def test_advice_on_ranked_lists(write, command):
    qrels, run = write("qrels", "1 0 a 1\n1 0 b 0\n"), write("run", "1 Q0 b 1 2 t\n1 Q0 a 2 1 t\n")
    assert "Swap -p and -g" in command.refusal("retrieval", "-g", run, "-p", qrels)
    assert command.json("retrieval", "-g", qrels, "-p", run)["scores"]["documents"]["map"] == 0.5

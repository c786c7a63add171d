"""The HTML page, used in Chromium and in Firefox."""

import random
import re
from collections import Counter
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from sklearn_hier import Hierarchy, files, make_measure, make_report
from tests.helpers import naive
from tests.helpers.browser import Browser, start
from tests.helpers.strategies import random_problem

pytestmark = pytest.mark.system

TITLE = "</script><b>Felis</b> & co"
CAT, DOG, OAK = f"cat {TITLE}", "dog Canis lupus", "<u>oak&a=%41#"
PHONE = 375, 667
TAXA = [("animal", "cat"), ("animal", "dog"), ("animal", "wolf"), ("plant", OAK)]
ANSWERS = [*[("cat", "dog")] * 3, ("cat", "cat"), ("dog", "dog"), (OAK, OAK), (OAK, "cat")]
BLOCKS = ["T36-T50", "F00-F09", "I10-I15", "C00-C14", "C50-C50", "A00-A09"]
RANDOM_DAG = random_problem(random.Random(3), size=12, samples=40, fewest=1, most=2)


def reports_from_data():
    # The cats of the north are all called "animal", so nothing is ever predicted to be a cat.
    true, pred = ["cat"] * 20 + ["dog"] * 200, ["animal"] * 20 + ["dog"] * 199 + ["wolf"]
    cost = make_measure(lambda a, b: a != b, name="cost_EUR", greater_is_better=False)
    full = make_report(
        true,
        pred,
        hierarchy={child: parent for parent, child in TAXA},
        texts=[f"<b>note {row}" for row in range(220)],
        groups=["north"] * 20 + ["south"] * 100 + ["west"] * 100,
        y_confidence=[0.25] * 20 + [0.75] * 200,
        accuracy=0.9,
        measures=[cost, make_measure(lambda a, b: a == b, name="map"), "lca_f1"],
    )
    stages = {"candidates": [["a", "b", "x"], ["c", "y"]], "threshold": [["a", "x"], ["y"]]}
    relevant = {"hit": {"a"}, "late": {"a"}, "half": {"a", "b"}, "<i>none": {"a", "b", "c"}}
    run = {"hit": ["a"], "late": ["x", "y", "z", "a"], "half": ["a", "x"], "<i>none": ["x"]}
    # The F1 of a rises from 0 to 0.4 with one more error.
    systems = {"old": list("bbbbb"), "new": list("abaab")}
    by_oaks = ["cat"] * 70 + [OAK] * 30
    edges = [("wild", "feline"), ("pet", "feline"), ("feline", "cat"), ("cat", "tabby")]
    return {
        "full": full,
        "branches": make_report(by_oaks, ["cat"] * 100, hierarchy=TAXA, label_groups="branch"),
        "stages": make_report([{"a", "b"}, {"c", "d"}], stages=stages),
        "closed": make_report(["a", "b"], stages={"gate": [False] * 2, "model": ["a", "b"]}),
        "retrieval": make_report(relevant, run, retrieval=True),
        "movers": make_report(list("aabbb"), systems=systems),
        "diamond": make_report(["tabby", "cat"], ["tabby", "tabby"], hierarchy=Hierarchy(edges)),
    }


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """The path of each page, by its name."""
    folder = tmp_path_factory.mktemp("pages")

    def write(name, rows):
        Path(name).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
        return name

    def sides(answers):
        return [
            write(name, [(f"<i>d{row}", *labels) for row, labels in enumerate(side)])
            for name, side in zip(("<s>truth", "<s>run"), zip(*answers))
        ]

    def page(name, answers, **options):
        rows = [[[x] if isinstance(x, str) else sorted(x) for x in pair] for pair in answers]
        files.evaluate(*sides(rows), output=f"{name}.html", layout="rows", **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        titles = write("titles", [("cat", TITLE), ("dog", "Canis lupus")])
        page("taxa", ANSWERS, hierarchy=write("taxa", TAXA), titles=titles)
        files.compare("<s>truth", ["<s>run", "<s>truth"], titles=titles, output="comparison.html")
        pets = write("pets", [*TAXA, ("pet", "cat"), ("pet", "dog"), ("pet", "fish")])
        page("dag", [*ANSWERS, ("cat", "animal"), ("animal", "dog")], hierarchy=pets)
        page("icd", list(zip(BLOCKS, [*BLOCKS[:-1], "T36-T50"])), hierarchy="icd10")
        page("flat", [(x, x) for x in BLOCKS] + [(f"c{i}", "A00-A09") for i in range(60)])
        for name, report in reports_from_data().items():
            report.save(f"{name}.html")
        edges, true, pred = RANDOM_DAG
        named = [[{f"n{node}" for node in labels} for labels in pair] for pair in zip(true, pred)]
        page("random", named, hierarchy=write("dag", [(f"n{a}", f"n{b}") for a, b in edges]))
    return {path.stem: path for path in folder.glob("*.html")}


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with start(request.param) as driver:
        yield Browser(driver)


@pytest.fixture
def visit(browser, pages):
    """Opens a page, and sees to it that the page asks for nothing and reports no error."""
    browser.problems.clear()
    yield lambda name, *more, **options: browser.visit(pages.get(name, name), *more, **options)
    assert browser.value("performance.getEntriesByType('resource').length") == 0
    assert browser.problems == []


def test_the_icicle_zooms_and_the_address_keeps_the_class(visit):
    page = visit("taxa")
    whole = page.texts("#icicle a")
    assert whole == ["animal 0.909", f"{CAT} 0.333", f"{DOG} 0.400", "plant 0.667", f"{OAK} 0.667"]
    page.click("#icicle a", "animal")
    page.wait_for_class("animal")
    assert page.texts("#icicle a") == whole[1:3]
    assert page.text("#trail") == "All classes › animal"
    page.click("#icicle a", "dog")
    page.wait_for_class(DOG)
    assert page.text("#icicle [aria-current]") == whole[2]
    assert page.value("location.hash") == "#class=dog"

    for go, heading in (("back", "animal"), ("back", None), ("forward", "animal")):
        getattr(page.driver, go)()
        page.wait_for_class(heading)
    page.click("#close")
    page.wait_for_class(None)
    assert page.texts("#icicle a") == whole[1:3]  # Closing keeps the zoom, and so does the address.
    assert visit("taxa", page.value("location.hash")).texts("#icicle a") == whole[1:3]
    page.click("#trail a", "All")
    page.wait_until(lambda: page.texts("#icicle a") == whole)


def test_a_link_leads_to_a_class(visit):
    page = visit("taxa")
    page.click(f"{page.part('Each label')} a", OAK)
    page.wait_for_class(OAK)
    page = visit("taxa", page.value("location.hash"))
    page.wait_for_class(OAK)
    assert page.is_in_view("#panel h3") and page.text("#trail") == "All classes › plant"
    page.click("#trail a", "All")
    page.wait_for_class(None)
    visit("taxa", "#class=<b>elk").wait_for_class("This report lists no class “<b>elk”.")


def test_the_tree_unfolds_and_sorts(visit):
    page = visit("taxa")
    page.click("#tree button.fold")
    assert page.texts("#tree tbody tr")[1] == f"{CAT} 0.500 0.250 0.333 4 4"
    orders = [
        ("F1", ["plant", "animal", CAT, DOG]),
        ("F1", ["animal", DOG, CAT, "plant"]),
        ("Support", ["animal", CAT, DOG, "plant"]),
        ("Support", ["plant", "animal", DOG, CAT]),
        ("Errors", ["animal", CAT, DOG, "plant"]),
        ("Errors", ["animal", DOG, CAT, "plant"]),
    ]
    for heading, order in orders:
        page.click("#tree th button", heading)
        assert page.texts("#tree a") == order


def test_a_table_sorts(visit):
    page = visit("taxa")
    table = page.part("Each label")
    for order in ([OAK, DOG, CAT], [CAT, DOG, OAK]):
        page.click(f"{table} th button", "F1")
        assert page.texts(f"{table} td:first-child") == order


def test_the_figures_of_each_class_agree_with_a_plain_count(visit):
    edges, true, pred = RANDOM_DAG
    counts = Counter()
    for sides in zip(true, pred):
        t, p = (naive.closed(edges, labels) for labels in sides)
        for outcome, nodes in (("missed", t - p), ("spurious", p - t), ("right", t & p)):
            counts.update((f"n{node}", outcome) for node in nodes)

    page = visit("random")
    unfold = "document.querySelector('#tree [aria-expanded=false]')?.click() ?? 0"
    while page.find("#tree [aria-expanded=false]"):
        page.value(unfold)
    rows = {tuple(row.split()) for row in page.texts("#tree tbody tr")}
    assert sorted(row[0] for row in rows) == sorted({label for label, _ in counts})
    for label, *figures in rows:
        missed, spurious, right = (counts[label, x] for x in ("missed", "spurious", "right"))
        shares = (right, spurious), (right, missed), (2 * right, missed + spurious)
        scores = [f"{x / (x + bad):.3f}" if x + bad else "undefined" for x, bad in shares]
        assert figures == [*scores, str(right + missed), str(missed + spurious)]
        page.value("location.hash = arguments[0]", f"class={label}")
        page.wait_for_class(label)
        assert page.texts("#panel strong") == scores
        assert [int(x.split()[-2]) for x in page.texts("#panel h4")[:3]] == [
            missed,
            spurious,
            right,
        ]
        for outcome in ("missed", "spurious"):
            listed = page.texts(f"#{outcome} .confusions li > small")
            assert sum(map(int, listed)) == counts[label, outcome]

    blame = page.part("Blame")
    assert "A count is a fraction where" in page.text(blame)
    assert any("." in count for count in page.texts(f"{blame} td:nth-child(2)"))


def test_too_general_and_too_specific_are_errors_of_the_lower_class_alone(visit):
    page = visit("dag", "#class=animal")
    assert page.texts("#panel .confusions li") == [f"{OAK} is taken for cat (other branch) 1"]
    page = visit("dag", "#class=cat")
    assert page.texts("#missed h4, #missed .confusions li") == [
        "Missed in 4 documents",
        "Taken for dog (sibling) 3",
        "Taken for animal (too general) 1",
    ]
    page.click("#missed summary", "Show the first 3 of 4 documents")
    assert page.texts("#missed .examples li")[0] == "Document <i>d0 True: cat Predicted: dog"


def test_each_f1_of_a_class_says_which_it_is(visit):
    page = visit("dag", "#class=animal")
    assert page.texts("#panel strong")[2] == "0.933"
    assert page.texts("#panel .hint")[0] == (
        "A document counts if it has this class or one under it. Counted as in the table “Each "
        "label by itself”, its F1 is 0.000. Where it is right, the choice among its children has "
        "an F1 of 0.333."
    )
    for title, heading, f1 in (("Each", "F1 as a label", "0.000"), ("Local", "F1 of the", "0.333")):
        part = page.part(title)
        column = [x.startswith(heading) for x in page.texts(f"{part} th")].index(True)
        (row,) = [x.split() for x in page.texts(f"{part} tbody tr") if x.startswith("animal")]
        assert row[column] == f1


def test_a_second_parent_has_the_child_and_its_confusions(visit):
    page = visit("dag", "#class=pet")
    assert page.texts("#children li") == ["cat 5 errors", "dog 4 errors"]
    assert page.texts("#missed .confusions li") == ["cat is taken for animal (too general) 1"]
    page.click("#icicle a", "cat")
    page.wait_for_class("cat")
    assert page.text("#trail") == "All classes › pet"
    assert page.texts("#panel p")[0] == "Under animal and pet"
    page.click("#tree [aria-label$=pet]")
    assert page.texts("#tree a") == ["animal", "pet", "cat", "dog", "plant"]


def test_the_trail_keeps_to_the_parent_by_which_it_came(visit):
    page = visit("diamond")
    for top in ("pet", "wild"):
        page.click("#trail a", "All")
        page.wait_for_class(None)
        for selector, name in (("#icicle", top), ("#icicle", "feline"), ("#children", "cat")):
            page.click(f"{selector} a", name)
            page.wait_for_class(name)
        whole = f"All classes › {top} › feline › cat"
        assert page.text("#trail") == whole
        assert visit("diamond", page.value("location.hash")).text("#trail") == whole
        page.click("#trail a", "feline")
        page.wait_for_class("feline")
        assert page.text("#trail") == f"All classes › {top} › feline"


def test_the_matches_are_there_again_after_back(visit):
    page = visit("taxa")
    matches = page.search("a")
    page.click("#matches a", "plant")
    page.wait_for_class("plant")
    assert len(matches) > 2 and page.texts("#matches li") == []
    page.driver.back()
    page.wait_for_class(None)
    assert page.texts("#matches li") == matches


def test_search(visit):
    page = visit("taxa")
    assert page.search("félis") == [f"{CAT} F1 0.333"]
    page.click("#matches a")
    page.wait_for_class(CAT)
    assert page.search("WOLF") == ["wolf is not listed here, but lies under animal F1 0.909"]
    assert page.search("elk") == ["No class matches."]


@pytest.mark.parametrize(
    ("name", "text", "nearest"),
    [
        ("icd", "T36.0", "T36-T50"),
        ("icd", "t400x1a", "T36-T50"),  # a code of ICD-10-CM, which the hierarchy lacks
        ("icd", "C01.99", "C00-C14"),
        ("icd", "T51.0", "XIX"),
        ("icd", "penicillins poisoning", "T36-T50"),
        ("flat", "T36.0", "T36-T50"),
    ],
)
def test_a_code_that_is_no_class_leads_to_the_nearest(visit, name, text, nearest):
    page = visit(name)
    assert f"but lies under {nearest} " in page.search(text)[0]
    page.press(Keys.ENTER)
    page.wait_until(lambda: page.value("location.hash") == f"#class={nearest}")


def test_chapters_are_in_their_order(visit):
    page = visit("icd")
    chapters = ["I", "II", "V", "IX", "XIX"]
    assert [x.split()[0] for x in page.texts("#tree a")] == chapters
    assert [x.split()[0] for x in page.texts("#icicle a:not([tabindex])")] == chapters
    table = page.part("Local")
    page.click(f"{table} th button")
    assert [x for x in page.texts(f"{table} a") if x in chapters] == chapters[1:]
    assert page.search("J45.0")[0].endswith("is not listed here, nor is any class above it.")


def test_the_page_says_what_it_is_of_and_what_it_means(visit):
    page = visit("taxa")
    assert page.texts("header p")[0].startswith(
        "Predictions: <s>run. Truth: <s>truth. Hierarchy: taxa."
    )
    page.click("header a")
    assert page.is_in_view("#input") and "Truth read as rows (id, labels)" in page.text(".facts")
    page.click("#meanings summary")
    assert "the predicted labels and their ancestors that are true" in page.text("#meanings")
    assert "If it and every later choice were right" in page.texts(".findings li")[0]
    blame = page.text(page.part("Blame"))
    assert "It supposes that this choice and every later one go right" in blame
    assert "fraction" not in blame


def test_without_a_hierarchy_and_with_lists_that_are_cut(visit):
    page = visit("flat")
    assert page.texts(".findings li")[0].startswith("The most confused classes are A00-A09, missed")
    assert not re.search("top level|Blame|Local classifiers|depth", page.text("main"))
    assert page.text("#icicle .pooled") == "36 rarer classes: see the tree below"
    assert page.search("c")[-1] == "These are the first 12 of 62 matches."
    assert "Most confused pairs (first 10 of 60)" in page.texts("h2")
    page.click("#tree .more", "Show more: 16 of 66 are hidden")
    assert len(page.texts("#tree a")) == 66 and page.focused() == page.texts("#tree a")[50]
    page.click("#tree a", "A00")
    page.wait_for_class("A00-A09")
    assert page.texts("#spurious .confusions li")[4:] == [
        "c12 is taken for this class 1",
        "Other confusions, not listed 55",
    ]


def test_by_keyboard_alone(visit):
    page = visit("taxa")
    before = "header a, #meanings summary, .findings a, #contents a, #search, #trail a"
    page.press(*[Keys.TAB] * (len(page.texts(before)) + 1))
    assert page.focused() == "animal 0.909"
    page.press(Keys.ENTER)
    page.wait_for_class("animal")
    assert page.value("document.activeElement.id") == "panel-heading"
    page.press(Keys.ESCAPE)
    page.wait_for_class(None)
    assert page.focused() == "animal"  # in the trail, since the map stays zoomed to it

    page.press(*[Keys.TAB] * 6, Keys.ENTER)  # cat, dog, and the tree's headings up to F1
    assert page.texts("#tree a") == ["plant", "animal"]
    page.press(*[Keys.TAB] * 3, Keys.SPACE, Keys.TAB, Keys.TAB, Keys.ENTER)  # unfolds plant
    page.wait_for_class(OAK)
    page.press(Keys.TAB, Keys.ENTER)  # Close
    page.wait_for_class(None)
    assert page.focused() == OAK and page.is_in_view(":focus")

    page.search("dog")
    page.press(Keys.ENTER)
    page.wait_for_class(DOG)
    page.press(Keys.ESCAPE)
    page.wait_for_class(None)
    assert page.value("document.activeElement.id") == "search"


@pytest.mark.parametrize("name", ["taxa", "icd", "flat"])
def test_on_a_phone(visit, name):
    page = visit(name, size=PHONE)
    page.click("#icicle a")
    page.wait_until(lambda: page.texts("#panel h3"))
    assert page.is_in_view("#panel h3") and page.is_in_view("#close")
    assert page.texts("#tree th") == ["Class", "F1", "Support", "Errors"]
    assert page.value("document.documentElement.scrollWidth") <= PHONE[0]
    assert page.value("document.querySelector('#tree').getBoundingClientRect().right") <= PHONE[0]


@pytest.mark.parametrize("size", [(1280, 720), PHONE])
def test_first_screen_without_scripts(visit, pages, tmp_path, size):
    source = pages["taxa"].read_text("utf-8")
    (tmp_path / "plain.html").write_text(
        re.sub("<script.*</script>", "", source, flags=re.S), "utf-8"
    )
    page = visit(tmp_path / "plain.html", size=size)
    findings = page.texts(".findings li")
    assert len(findings) == 3 and TITLE in findings[0] and page.is_in_view(".findings")
    assert len(page.texts(".scores small")) == 3
    assert f"{CAT} 0.500 0.250 0.333 4" in page.texts("#plain-tree tr")
    assert page.texts("#search") == []
    assert page.value("document.documentElement.scrollWidth") <= size[0]


def test_comparison_page(visit):
    page = visit("comparison", size=PHONE)
    assert page.texts(".scores div")[0].startswith("Flat F1 of <s>run 0.429")
    assert page.texts(f"{page.part('Classes whose errors fell')} tr")[:2] == [
        "Class Support Errors before Errors after F1 before F1 after",
        f"{CAT} 4 4 0 0.333 1.000",
    ]
    assert page.text(page.part("Classes whose errors rose")).endswith("There are none.")
    assert page.value("document.documentElement.scrollWidth") <= PHONE[0]


def test_a_class_whose_errors_rose_is_shown_though_its_f1_rose_too(visit):
    page = visit("movers")
    assert "a 2 2 3 0.000 0.400" in page.texts(f"{page.part('Classes whose errors rose')} tr")
    verdict, of_classes = page.texts(".findings li")
    assert verdict.startswith("Neither new nor old is shown to be better in flat F1.")
    assert of_classes.startswith("With new, errors rose most for a, from 2 to 3.")


def test_the_charges_of_stages_add_up(visit):
    page = visit("stages")
    assert page.texts(".findings li")[0].startswith(
        "threshold causes 80% of the errors. It is charged with 2 true labels that it loses and 2 "
        "wrong candidates that it fails to drop."
    )
    part = page.part("Final errors")
    assert page.texts(f"{part} tbody tr") == ["candidates 1 0 0 1", "threshold 2 0 2 4"]
    assert page.find(f"{part} img").get_property("naturalWidth") > 0


def test_a_stage_that_hands_on_nothing_has_no_precision(visit):
    page = visit("closed")
    assert page.texts(f"{page.part('Scores after')} tbody tr") == [
        "gate undefined 0.000 0.000",
        "model undefined 0.000 0.000",
    ]


def test_a_branch_in_a_finding_is_a_link(visit):
    page = visit("branches")
    assert page.texts(".findings li")[-1].startswith("The group plant scores 0.000 in hierarchical")
    page.click(".findings li:last-child a", "plant")
    page.wait_for_class("plant")
    page = visit("full")  # These groups are of documents.
    assert page.texts(".findings li")[-1].startswith("The group north")
    assert page.texts(".findings li:last-child a") == []


def test_retrieval_names_its_weakest_queries(visit):
    page = visit("retrieval")
    assert page.texts(".scores div")[0].startswith("documents: MAP 0.438")
    assert page.text(".findings li") == (
        "documents: Nothing relevant is found for 1 of 4 queries, and only a part of it for 1. "
        "Average precision is lowest, 0.000, for <i>none."
    )
    assert page.texts(f"{page.part('documents: Weakest')} tbody tr") == [
        "<i>none 3 1 0.000 0.000",
        "late 1 4 1.000 0.250",
        "half 2 2 0.500 0.500",
    ]
    bands = page.part("documents: Queries by")
    assert page.texts(f"{bands} td:last-child") == ["1", "0", "1", "1", "0", "1"]
    assert page.find(f"{bands} img").get_property("naturalWidth") > 0


@pytest.mark.parametrize("name", ["full", "comparison", "stages", "retrieval"])
def test_on_a_phone_a_figure_is_whole_and_can_be_enlarged(visit, name):
    page = visit(name, size=PHONE)
    edges = "[...document.images].map(x => x.getBoundingClientRect().right)"
    assert max(page.value(edges)) <= PHONE[0]
    page.click(".enlarge")
    assert page.value(edges)[0] > PHONE[0] >= page.value("document.documentElement.scrollWidth")


def test_findings_lead_to_classes_and_to_groups(visit):
    page = visit("full")
    assert re.match(r"The group north scores 0\.\d+ in LCA F1, ", page.texts(".findings li")[-1])
    page.click(".findings a", "cat")
    page.wait_for_class("cat")
    page.click("#contents a", "Scores by group")
    page.wait_until(lambda: page.is_in_view(f"{page.part('Scores by group')} table"))
    assert page.texts("#panel h3") == ["cat"]


def test_a_link_to_a_long_table_unfolds_it(visit):
    page = visit("flat")
    rows = f"{page.part('Each label')} tbody tr"
    assert page.texts(rows) == []
    page.click("#contents a", "Each label")
    assert len(page.texts(rows)) == 66


def test_an_undefined_score_says_so(visit):
    page = visit("full", "#class=cat")
    assert page.texts("#panel strong") == ["undefined", "0.000", "0.000"]
    page.click("#tree button.fold")
    page.click("#tree th button", "Precision")
    assert page.texts("#tree tbody tr")[1:] == [
        "wolf 0.000 undefined 0.000 0 1",
        "dog 1.000 0.995 0.997 200 1",
        "cat undefined 0.000 0.000 20 20",
    ]
    assert "cat undefined 0.000 0.000 0 0 20 200" in page.texts(f"{page.part('Each label')} tr")


def test_a_page_from_data_has_its_texts_levels_and_referral(visit):
    page = visit("full", "#class=cat")
    assert page.text("#opening").startswith("First document: 0 is cat; predicted: animal.")
    page.click("#missed summary")
    assert page.texts("#missed .quoted")[0] == "Text: <b>note 0"
    assert page.texts(f"{page.part('Scores by level')} tr")[2].endswith(" 199 1 20 0")
    assert "2 0.500 90.9% 0.995" in page.texts(f"{page.part('Accepted')} tr")
    for part in map(page.part, ("Scores by level", "Accepted")):
        assert page.texts(f"{part} th") == page.texts(f"{part} dt") and page.find(f"{part} img")


def test_the_command_names_the_file_of_groups_and_shows_texts(visit, write, command):
    table = write("t.csv", "id,true,predicted,note\nd1,cat,dog,It purrs\nd2,dog,dog,It barks\n")
    sites = write("sites.csv", "id,site\nd1,north\nd2,south\n")
    command.run(table, "--by", sites, "--text-column", "note", "-o", "page.html")
    page = visit("page.html", "#class=cat")
    assert "Groups: sites.csv" in page.texts("header p")[0]
    page.click("#missed summary")
    assert page.texts("#missed .quoted") == ["Text: It purrs"]


def test_a_measure_of_ones_own_is_not_taken_for_ours(visit):
    page = visit("full")
    cost, own_map, _ = page.texts("td.measure")
    assert cost.startswith("Minus cost_EUR A measure that the author of this report defined")
    assert own_map.startswith("map A measure that the author")
    assert {"Minus cost_EUR", "map"} < set(page.texts(f"{page.part('Scores by group')} th"))


def test_a_deep_chain(visit, write):
    chain = write("chain", "".join(f"n{i}\tn{i + 1}\n" for i in range(40)))
    files.evaluate(write("t", "d\tn40\n"), write("p", "d\tn2\n"), hierarchy=chain, output="c.html")
    page = visit("c.html", "#class=n39", size=PHONE)
    assert page.text("#trail").startswith("All classes › … › n28 › n29 ")
    assert page.texts("#missed .confusions li") == ["n40 is taken for n2 (too general) 1"]


def test_text_stays_text(visit):
    page = visit("taxa", "#class=cat")
    page.search("oak")
    assert all(text in page.value("document.body.textContent") for text in (CAT, OAK, "<i>d0"))
    assert page.find("b, u, i, s") is None


@pytest.mark.parametrize("name", ["taxa", "comparison"])
def test_the_file_refers_to_nothing(pages, name):
    source = pages[name].read_text("utf-8")
    assert not re.search("<b>|<u>|<i>|<s>|https?:", source)
    links = re.findall('(?:src|href)="([^"]*)', source)
    assert all(link.startswith(("data:", "#")) for link in links)

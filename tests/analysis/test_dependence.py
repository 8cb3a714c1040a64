"""Rows that depend on one another are found from the data. Unless a test says so, the features are pure noise."""

import numpy as np
import pandas as pd
import pytest

from knn_core import KNNClassifier, Project, sweep, to_csv
from knn_core.analysis.scores import interval
from knn_core.analysis.settings import Grid
from knn_core.analysis.splits import Split, make_folds
from knn_core.tables import Source
from pages.ui.playground.board import Board
from pages.ui.playground.view import View
from tests.helpers import knn_lab, overlapping


def noise(rows, seed=0, each=1, jitter=0.05):
    random, whose = np.random.default_rng(seed), np.arange(rows) // each
    values = random.normal(size=(rows, 6))[whose] + random.normal(0, jitter, (rows, 6))
    return pd.DataFrame(values.round(3)).add_prefix("m").assign(label=random.choice(["a", "b"], rows)[whose])


def opened(table, **options):
    return Project.open(Source("t.csv", table.to_csv(index=False).encode()), **{"label": "label"} | options)


def assert_finds_chance(project):
    evaluation = project.evaluate()
    assert evaluation.scores["accuracy"] < 0.68 and not evaluation.outcomes.beats_guessing
    assert (shuffled := project.but(group="").evaluate().scores["accuracy"]) > 0.8
    assert f"Shuffled rows would claim {shuffled:.0%}" in evaluation.verdict


WHOSE, VISIT = np.divmod(np.arange(300), 5)
SUBJECTS = {
    "a number": ({"MRN": 7000 + WHOSE * 13 % 61}, "MRN"),
    "a word": ({"who": [f"{chr(97 + n % 26)}{chr(97 + n // 26)}ine" for n in WHOSE]}, "who"),
    "the front of an ID": (
        {"file": [f"rec_S{n}_{v}.wav" for n, v in zip(WHOSE, VISIT, strict=True)]},
        "file without its last part",
    ),
    "the end of an ID": (
        {"file": [f"v{v}-p{n}" for n, v in zip(WHOSE, VISIT, strict=True)]},
        "file without its first part",
    ),
    "an ID without breaks": (
        {"code": [f"P{n}V{v}" for n, v in zip(WHOSE, VISIT, strict=True)]},
        "code without its last number",
    ),
    "once for each block": ({"nbr": np.where(VISIT, np.nan, 500 + WHOSE)}, "nbr, filled down"),
    "subject.visit": (
        {"code": [f"{n + 1}.{v + 1}" for n, v in zip(WHOSE, VISIT, strict=True)]},
        "code without its last part",
    ),
    "beside a likelier name": ({"patient_id": np.arange(300) % 7, "unit": WHOSE * 3}, "unit"),
}


@pytest.mark.parametrize("kind", SUBJECTS)
def test_subjects_are_found_whatever_they_are_called(kind):
    columns, group = SUBJECTS[kind]
    project = opened(noise(300, each=5).assign(**columns))
    assert (project.dataset.group, project.dataset.features[-1]) == (group, "m5")
    assert_finds_chance(project)
    assert project.but(group=group).evaluate().scores == project.evaluate().scores


def test_numbered_subjects_are_found_when_they_are_only_somewhat_alike():
    assert opened(noise(320, each=8, jitter=1.0).assign(who=np.arange(320) // 8)).dataset.group == "who"


def test_a_count_that_other_features_follow_is_no_subject():
    random = np.random.default_rng(0)
    grade = random.integers(1, 13, 600)
    table = pd.DataFrame(
        {"grade": grade, "age": grade + random.random(600), "height": 5 * grade + random.normal(0, 3, 600)}
    )
    assert opened(table.assign(label=np.isin(grade, [3, 5, 8, 11]) ^ (random.random(600) < 0.1))).dataset.groups is None


def test_a_split_by_hand_says_that_it_knows_the_subjects():
    project = opened(noise(300, each=5).assign(who=WHOSE, visit=VISIT), split_by="visit=4")
    assert (
        "100% of the last rows tested share" in str(project.evaluate().notes) and "who" not in project.dataset.features
    )


def test_a_few_large_subjects_are_found_too():
    table = noise(1000, each=100, jitter=0.4).assign(machine=[f"press {chr(65 + n // 100)}" for n in range(1000)])
    assert opened(table).dataset.group == "machine"


@pytest.mark.parametrize("values", [6, 12, 45])
def test_an_ordinary_category_that_predicts_the_label_stays_a_feature(values):
    random = np.random.default_rng(values)
    region = random.integers(values, size=1200)
    label = np.where(random.random(1200) < np.where(region % 2, 0.9, 0.1), "a", "b")
    dataset = opened(noise(1200).assign(region=[f"region {n}" for n in region], shelf=region % 7, label=label)).dataset
    assert dataset.groups is None and {"region", "shelf"} < set(dataset.features)


@pytest.mark.parametrize("split", ["folds", "loo", "holdout"])
def test_copies_stay_in_one_fold(split):
    once = noise(150)
    project = opened(pd.concat([once, once, once[:40]]).assign(id=range(340)), split=split)
    folds, rows = make_folds(project.dataset, Split(split), 0), project.dataset.row_keys
    assert all(set(rows[folds.test(n)]).isdisjoint(rows[folds.train(n)]) for n in range(folds.count))
    assert "190 of the 340 rows are copies" in str(project.dataset.notes)
    if split == "folds":
        assert_finds_chance(project)


def test_copies_do_not_drag_k_down_and_sweep_leaves_them_be():
    X, y = overlapping(400, 4, 2)
    once = pd.DataFrame(X).add_prefix("m").assign(label=np.where(np.arange(400) % 5, y, 1 - y))
    assert opened(pd.concat([once, once])).model().k >= opened(once).model().k > 10
    assert sweep(np.vstack([X, X]), [*once["label"]] * 2, [1], ["euclidean"], folds="loo")["accuracy"][0] == 1


def test_rows_that_are_equal_by_chance_are_left_alone_unless_pasted_twice():
    random = np.random.default_rng(0)
    answers = pd.DataFrame(random.integers(1, 6, (700, 4))).add_prefix("q")
    answers["label"] = np.where(answers["q0"] + random.normal(0, 2, 700) > 3, "yes", "no")
    assert answers.duplicated().sum() > 150 and opened(answers).dataset.groups is None
    assert opened(pd.concat([answers[:150]] * 2)).dataset.copies > 2


def drifting(rows=600):
    random = np.random.default_rng(3)
    table = pd.DataFrame(random.normal(size=(rows, 5)).cumsum(axis=0).round(2)).add_prefix("m")
    return table.assign(label=random.choice(["up", "down"], rows)[np.arange(rows) // 12])


DAYS = pd.date_range("2019-01-01", periods=600)


@pytest.mark.parametrize(
    "when",
    [DAYS.strftime("%Y-%m-%d"), DAYS.strftime("%d/%m/%Y"), DAYS.strftime("%b %d, %Y"), DAYS.as_unit("s").astype(int)],
)
def test_rows_in_time_are_tested_on_later_blocks(when):
    project = opened(drifting().assign(when=when).sample(frac=1, random_state=0))
    day = DAYS.to_numpy()[drifting().sample(frac=1, random_state=0).index]
    folds = make_folds(project.dataset, Split(), 0)
    assert (project.dataset.split_by, folds.count) == ("when", 5) and "when" not in project.dataset.features
    assert all(day[folds.train(n)].max() < day[folds.test(n)].min() for n in range(5))
    assert_finds_chance(project)


def test_a_date_that_does_not_matter_is_only_left_out():
    assert opened(noise(600).assign(when=DAYS.strftime("%Y-%m-%d"))).dataset.groups is None


@pytest.mark.parametrize("split_by", ["year=2005", "Year >= 2005", "year>2004", "site=e"])
def test_named_values_are_tested_on_and_play_no_part_in_choosing(split_by):
    table = noise(500).assign(year=2001 + np.arange(500) // 100, site=np.repeat(list("abcde"), 100))
    ignore = "year" if "site" in split_by else "site"
    evaluation = opened(table, split_by=split_by, ignore=ignore, k=3, scale="none").evaluate()
    model = KNNClassifier(3).fit(table.iloc[:400, :6], table["label"][:400])
    assert evaluation.table["prediction"].tolist() == model.predict(table.iloc[400:, :6]).tolist()
    flipped = table.assign(label=np.where(table["year"] == 2005, "a", table["label"]))
    calls = [
        opened(each, split_by=split_by, ignore=ignore).evaluate().table["prediction"].tolist()
        for each in (table, flipped)
    ]
    assert calls[0] == calls[1]


@pytest.mark.parametrize(
    ("split_by", "cause"),
    [
        ("year=1999", "never"),
        ("year>=1", "nothing to train on"),
        ("year>soon", "compared"),
        ("site", "Name values"),
        ("yr", "no column"),
        ("year!=2001", "not with !="),
    ],
)
def test_a_split_that_cannot_be_made_says_why(split_by, cause):
    with pytest.raises(ValueError, match=cause):
        opened(noise(100).assign(year=[2001, 2002] * 50, site=list("pq") * 50), split_by=split_by)


def test_the_label_again_is_left_out_but_a_trait_of_one_class_stays():
    table = noise(300).assign(label=list("abc") * 100)
    dummies = pd.get_dummies(table["label"], prefix="is", dtype=int)
    for extra in (
        dummies,
        dummies.iloc[:, 1:],
        table["label"].map({"a": 7, "b": 2, "c": 5}).rename("code"),
        table["label"].str.upper().rename("text") + "!",
    ):
        project = opened(table.join(extra))
        assert len(project.dataset.features) == 6 and "the label again" in str(project.files.loaded.ignored)
    gappy = table["label"].map({"a": 7, "b": 2, "c": 5}).mask(table.index % 7 == 0)
    assert "code" not in opened(table.assign(code=gappy)).dataset.features
    assert opened(table.assign(stage=table["m0"].where(table["label"] == "a"))).dataset.giveaways == ("stage",)
    assert "is_a" in opened(table.join(dummies["is_a"])).dataset.features
    assert "is_a" in opened(table.join(dummies), keep="is_a").dataset.features


def test_a_measurement_that_alone_separates_stays_and_the_headline_gives_both_scores():
    table = noise(200)
    table["marker"] = 9 * (table["label"] == "a") + np.linspace(0, 1, 200).round(3)
    without = opened(table, ignore="marker").evaluate().scores["accuracy"]
    evaluation = opened(table).evaluate()
    assert evaluation.scores["accuracy"] > 0.9 and 'Without "marker"' in evaluation.verdict
    assert f"its accuracy is {100 * without:g}%" in evaluation.verdict


def test_a_test_table_is_scored_on_its_new_subjects():
    table = noise(600, each=5).assign(patient=np.arange(600) // 5)
    train, again = table[(table.index % 5 > 0) & (table.index < 400)], table[::5]
    some = opened(train).evaluate(again)
    assert len(some.rows) == 40 and "80 of the test table's 120" in some.verdict
    for project in (opened(train, k=3), opened(table[1:400:5], k=1)):  # in the second, no patient repeats
        none = project.evaluate(again[:80])
        assert none.scores["accuracy"] < 0.68 and "with them it would claim 100%" in none.verdict
    strangers = noise(80, seed=9).assign(patient=range(80))
    assert opened(table[1:400:5]).evaluate(strangers).asides == ()


def test_a_second_matrix_does_not_inherit_labels_by_name_but_can_bring_its_own(tmp_path):
    def matrix(seed):
        counts = pd.DataFrame(np.random.default_rng(seed).poisson(50, (60, 12)), columns=[f"S{n}" for n in range(12)])
        counts.rename(index="GENE{}".format).to_csv(path := tmp_path / f"run{seed}.csv", index_label="gene")
        return path

    sheets = [tmp_path / "sheet.csv", tmp_path / "own.csv"]
    for sheet, classes in zip(sheets, (["ill", "well"] * 6, ["ill"] * 12), strict=True):
        pd.DataFrame({"sample": [f"S{n}" for n in range(12)], "state": classes}).to_csv(sheet, index=False)
    unlabelled = knn_lab("classify", matrix(0), matrix(1), "--labels", sheets[0])
    assert "Right on" not in unlabelled.stderr and "sheet of its own" in unlabelled.stderr
    project = Project.open(matrix(0), labels=sheets[0], test=matrix(1), test_labels=sheets[1])
    assert set(Project.open(Source("p.knnlab", project.to_bytes())).evaluate().table["label"]) == {"ill"}
    assert (
        knn_lab("evaluate", matrix(0), "--labels", sheets[0], "--test", matrix(1), "--new-labels", sheets[1]).status
        == 0
    )


def test_paired_samples_keep_their_folds():
    project = opened(noise(44).assign(label=["tumour", "normal"] * 22, patient=np.arange(44) // 2))
    assert (project.dataset.group, project.evaluate().folds) == ("patient", 5)


@pytest.mark.parametrize("groups", [4, 10, 40])
def test_the_grouped_interval_covers_about_95_percent(groups):
    random, covered = np.random.default_rng(groups), []
    for share, likeness in [(0.6, 0.1), (0.6, 0.5), (0.8, 0.3), (0.9, 0.5)]:
        whose, strength = np.repeat(range(groups), 20), 1 / likeness - 1
        own = random.beta(share * strength, (1 - share) * strength, (400, groups))
        bounds = np.array([interval(random.random(len(whose)) < each[whose], whose) for each in own])
        covered.append(np.mean((bounds[:, 0] <= share) & (share <= bounds[:, 1])))
    assert min(covered) > 0.91 and 0.935 < np.mean(covered) < 0.975


def test_one_more_mistake_barely_moves_the_grouped_interval():
    lows = [interval(np.arange(200) >= wrong, np.arange(200) // 20)[0] for wrong in range(4)]
    assert np.abs(np.diff(lows)).max() < 0.04


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_class_names_change_no_choice(seed, classes):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.integers(1, 5, (150, 3))).add_prefix("q")
    y = (table["q0"] + random.integers(3, size=150)) // 2 % classes
    projects = [opened(table.assign(label=np.array(list(names))[y]), k="auto") for names in ("abc", "zyx", "mzb")]
    assert len({(project.model().k, round(project.choice().peak, 9)) for project in projects}) == 1


@pytest.mark.parametrize("options", [{}, {"k": 5, "split": "holdout"}])
def test_a_mistake_opens_as_it_was_scored(options):
    project = Project.built_in("wine", scale="none", **options)
    for row in project.evaluate().table.query("label != prediction").itertuples():
        answer = Board(project, View(row=row.row - 1, as_scored=True)).answer()
        assert project.dataset.classes[answer.why.prediction] == row.prediction


def test_one_extreme_row_does_not_break_mahalanobis():
    X, y = overlapping(300, 3, 2)
    table = pd.DataFrame(X).add_prefix("m").assign(label=y)
    clean = opened(table, metric="mahalanobis", k=9).evaluate().scores["accuracy"]
    table.iloc[0, :3] = 123_456_789
    evaluation = opened(table, metric="mahalanobis", k=9).evaluate()
    assert evaluation.scores["accuracy"] == pytest.approx(clean, abs=0.04) and "a thousand times" in str(
        evaluation.notes
    )


def test_features_chosen_from_noise_are_not_called_dependable():
    noisy = Project.built_in("expression", n=60, informative=0, top_features=10).evaluate()
    assert "may be noise" in noisy.about_chosen_features()
    assert "may be noise" not in Project.built_in("khan", top_features=10).evaluate().about_chosen_features()


def test_a_saved_project_keeps_how_its_rows_are_held_out():
    for table, options in (
        (drifting().assign(when=DAYS), {}),
        (drifting().assign(when=DAYS), {"split_by": "when>=2020-01-01"}),
        (pd.concat([noise(99)] * 2), {}),
    ):
        project = opened(table, **options)
        assert to_csv(Project.open(Source("p.knnlab", project.to_bytes())).evaluate().table) == to_csv(
            project.evaluate().table
        )


def test_with_a_class_to_find_shuffling_is_told_in_the_same_terms():
    project = opened(noise(300, each=5).assign(patient=[f"p{row // 5}" for row in range(300)]), k=3, find="a")
    found = project.but(group="").evaluate().outcomes.by_class().iloc[0]
    assert f"to find {found.recall:.0%}, with {found.precision:.0%} of calls right" in project.evaluate().verdict
    assert "plain vote" in project.sweep(Grid((1, 3))).notes[-1].text

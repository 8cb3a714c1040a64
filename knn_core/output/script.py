"""A short Python script that gives the same predictions as the page. Users' text enters it only through `repr`."""

from collections import Counter
from dataclasses import replace

from knn_core.analysis.settings import Grid
from knn_core.data.generators import Recipe
from knn_core.project.built_in import textbook_settings
from knn_core.project.files import Files
from knn_core.project.options import Options, changed
from knn_core.project.project import Project
from knn_core.tables import Choices, ReadOptions, Source

HOLDS_A_TABLE = "# This script contains a whole table, which was pasted or shares its name with another."

_SCRIPT = """# Prints the predictions shown in KNN Lab, as CSV. Run it beside any files that it names,
# with a Python that has KNN Lab installed{python}

{imports}import sys

from knn_core import Project, to_csv

project = {project}
with open(sys.stdout.fileno(), "wb", closefd=False) as output:
    output.write(to_csv(project.{job}().table))
"""


def script(project: Project, job: str, python: str | None = None) -> str:
    """`job` is "evaluate" or "classify". `python` is the interpreter to name, if it is on the user's own machine."""
    source, saved, dataset = project.source, project.saved, project.unedited
    purpose = "new" if job == "classify" else "test" if project.split.kind == "file" else ""
    tables: dict[str, Source | None] = {purpose: getattr(project, purpose)} if purpose else {}
    usual = Project(Recipe(), dataset, dataset, textbook_settings(project.data)).options
    known: Options = {}
    if saved and isinstance(saved.source, Files) and isinstance(source, Files):
        start, usual = f"Project.open({saved.name!r}).but", saved.options
        known, tables = {"labels": saved.source.sample_sheet, **saved.seconds}, {"labels": source.sample_sheet} | tables
    elif saved and saved.dataset is dataset:
        start, usual, known = f"Project.open({saved.name!r}).but", saved.options, saved.seconds
    elif isinstance(source, Recipe):
        recipe = "".join(f", {name}={value!r}" for name, value in changed(source, Recipe(source.data)).items())
        start = f"Project.built_in({source.data!r}{recipe}, k={usual['k'] or 'auto'!r}).but"
    else:
        start, usual = "Project.open", usual | vars(ReadOptions()) | vars(Choices())
        tables = {"table": source.training, "labels": source.sample_sheet} | tables

    options = {name: value for name, value in project.options.items() if value != usual[name]}
    if start == "Project.open":  # naming K starts from textbook KNN, whatever the defaults
        options["k"] = project.settings.k or "auto"
    if project.tuned and "tuned" in options:
        options["tuned"] = changed(project.tuned, Grid())
    arguments = _tables({role: table for role, table in tables.items() if table != known.get(role)})
    arguments |= {name: repr(value) for name, value in options.items()}
    lines = "".join(f"\n    {name}={text}," for name, text in arguments.items())
    return _SCRIPT.format(
        python=f", such as:\n#   {python!r}" if python else ".",
        imports=f"{HOLDS_A_TABLE}\nimport io\n" * any(text.startswith("io.") for text in arguments.values()),
        project=f"{start}({lines}\n)" if lines else start.removesuffix(".but"),
        job="predict" if job == "classify" and dataset.targets is not None else job,
    )


def _tables(tables: dict[str, Source | None]) -> Options:
    """A table is named if that can only mean this one. Otherwise it is written into the script."""
    tables = tables | {f"{role}_labels": table.labels for role, table in tables.items() if table and table.labels}
    names = Counter(
        table.name
        for table in {replace(table, reading=ReadOptions(), labels=None) for table in tables.values() if table}
    )
    arguments = {}
    for role, table in tables.items():
        named = table is None or (table.is_file and names[table.name] == 1)
        files = table and [part.name for part in table.parts]
        arguments[role] = repr(files and (files if files[1:] else files[0]))
        if table:
            arguments |= {} if named else {role: f"io.BytesIO({table.data!r})"}
            arguments |= {f"{role}_{key}": repr(value) for key, value in changed(table.reading, ReadOptions()).items()}
    return arguments

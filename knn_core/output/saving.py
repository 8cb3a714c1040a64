"""What a user is told about a saved project."""

from pathlib import PurePath

from knn_core.project.files import Files
from knn_core.project.project import Project
from knn_core.project.saved import SUFFIX
from knn_core.support.wording import counted, listed, quoted


def file_name(project: Project) -> str:
    return (
        PurePath(project.saved.name if project.saved else project.dataset.name).name.split(".")[0] or "project"
    ) + SUFFIX


def contents(project: Project) -> str:
    own = [project.source.training, project.source.sample_sheet] if isinstance(project.source, Files) else []
    own += [each for table in project.second_tables().values() for each in (table, table.labels)]
    names = list(dict.fromkeys(quoted(table.name) for table in own if table))
    whole = f", and every column of {listed(names)}" if names else ""
    return f"It contains the training rows{whole}: share it only with those who may see them."


def summary(project: Project) -> str:
    """The model and its score: as the project's file recorded them, or else as they are now."""
    if fitted := project.as_saved:
        score = fitted.score
    else:
        score = {"verdict": scored.verdict, "method": scored.method} if (scored := project.score()) else None
    size = f"{counted(len(project.dataset), 'row')} of {project.dataset.name}"
    if not score:
        return f"{size}, with {project.settings.describe()}. There is no score yet."
    chosen = " K was chosen by cross-validation." * (project.settings.k is None and not project.settings.learns_k)
    chosen = " These settings were the best of a sweep." if project.tuned else chosen
    return f"{size}, with {project.choice().settings.describe()}.{chosen} {score['verdict']} From {score['method']}."

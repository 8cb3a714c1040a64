"""Short lessons. Each is one file in ui/lessons/."""

import streamlit as st

from pages.ui.lessons import all_lessons
from pages.ui.session import LESSON
from pages.ui.shell import page
from pages.ui.tabs import session
from pages.ui.teaching import reset
from pages.ui.widgets import one_of


def show() -> None:
    lessons = dict(enumerate(all_lessons(), start=1))
    titles = {number: f"{number}\\. {lesson.SHORT}" for number, lesson in lessons.items()}
    number = one_of(LESSON, titles, label_visibility="collapsed")
    heading = st.container(horizontal=True, vertical_alignment="bottom")
    heading.title(lessons[number].TITLE, anchor=False)
    lessons[number].show()
    heading.button("Reset", on_click=reset, args=(session().asked - {LESSON},), icon=":material/restart_alt:")
    if number + 1 in lessons:
        st.button(
            f"Next: {lessons[number + 1].TITLE}", on_click=lambda: session().controls.update({LESSON: number + 1})
        )
    st.space("small")


page(show)

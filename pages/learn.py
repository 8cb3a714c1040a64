"""Short lessons. Each is one file in ui/lessons/."""

import streamlit as st

from pages.ui.lessons import all_lessons
from pages.ui.shell import page
from pages.ui.state import visit
from pages.ui.widgets import one_of

_CHOICE = "Lesson"


def show() -> None:
    lessons = dict(enumerate(all_lessons(), start=1))
    linked = next((number for number in lessons if str(number) == st.query_params.get("lesson")), 1)
    titles = {number: f"{number}\\. {lesson.SHORT}" for number, lesson in lessons.items()}
    number = one_of(_CHOICE, titles, visit().choices.setdefault(_CHOICE, linked), label_visibility="collapsed")
    st.title(lessons[number].TITLE, anchor=False)
    lessons[number].show()
    if number + 1 in lessons:
        st.button(f"Next: {lessons[number + 1].TITLE}", on_click=lambda: visit().choices.update({_CHOICE: number + 1}))
    st.space("small")


page(show)

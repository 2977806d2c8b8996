"""The matrix's form in Tk, which has no accessibility tree. form.rs describes what it reports."""

import tkinter
from typing import Any

BUTTONS = {1: "left", 2: "middle", 3: "right"}
WHEEL = {4: "up", 5: "down"}
SHIFT = 1


def report(*words: object) -> None:
    print(*words, flush=True)


def place(event: Any) -> tuple[float, float]:
    return event.x / pad.winfo_width(), event.y / pad.winfo_height()


def on_press(event: Any) -> None:
    if event.num in WHEEL:
        report("wheel", WHEEL[event.num])
    else:
        report("down", ("shift+" if event.state & SHIFT else "") + BUTTONS[event.num], *place(event))


def on_release(event: Any) -> None:
    if event.num in BUTTONS:
        report("up", BUTTONS[event.num], *place(event))


def on_second_press(event: Any) -> None:
    on_press(event)
    report("double")


window = tkinter.Tk(className="form")
window.title("Matrix form")
name = tkinter.StringVar()
name.trace_add("write", lambda *_: report("name", name.get()))
field = tkinter.Entry(window, textvariable=name)
pad = tkinter.Frame(window, background="#00c864", width=300, height=100)
field.pack()
pad.pack(padx=20, pady=20)
pad.bind("<ButtonPress>", on_press)
pad.bind("<Double-ButtonPress-1>", on_second_press)
pad.bind("<ButtonRelease>", on_release)
pad.bind("<Motion>", lambda event: report("motion", *place(event)))
window.bind("<Control-m>", lambda _: report("key ctrl+m"))
field.focus_set()
window.mainloop()

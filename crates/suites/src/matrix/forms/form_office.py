"""The matrix's form, made of LibreOffice's own widgets. form.rs describes what it reports."""

import os
import subprocess
import threading
import time
from collections.abc import Callable
from typing import Any

import uno
import unohelper

PIPE = f"pipe,name=matrix{os.getpid()}"
BUTTONS = {1: "left", 2: "right", 4: "middle"}
SHIFT, CONTROL = 1, 2


def report(*words: object) -> None:
    print(" ".join(map(str, words)) + "\n", end="", flush=True)


def connect() -> Any:
    subprocess.Popen(["libreoffice", "--nologo", "--norestore", "--nodefault", f"--accept={PIPE};urp;"])
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    while True:
        try:
            return resolver.resolve(f"uno:{PIPE};urp;StarOffice.ServiceManager")
        except uno.getClass("com.sun.star.connection.NoConnectException"):
            time.sleep(0.1)


def listener(interface: str, **methods: Callable[[Any], object]) -> Any:
    """Implements an interface of `com.sun.star.awt`. The methods that are not given do nothing."""
    members: dict[str, Any] = {name: staticmethod(method) for name, method in methods.items()}
    members["__getattr__"] = lambda *_: lambda _: None
    return type("Listener", (unohelper.Base, uno.getClass(f"com.sun.star.awt.{interface}")), members)()


def add(kind: str, name: str, bounds: tuple[int, int, int, int], **properties: object) -> Any:
    model = dialog.Model.createInstance(f"com.sun.star.awt.UnoControl{kind}Model")
    properties.update(zip(("PositionX", "PositionY", "Width", "Height"), bounds, strict=True))
    for key, value in properties.items():
        setattr(model, key, value)
    dialog.Model.insertByName(name, model)
    return dialog.getControl(name)


def add_field(kind: str, name: str, y: int, **properties: object) -> Any:
    add("FixedText", f"{name} label", (4, y, 30, 12), Label=name)
    return add(kind, name, (36, y, 80, 14), **properties)


def add_button(label: str, y: int) -> Any:
    button = add("Button", label, (4, y, 60, 14), Label=label)
    button.addActionListener(listener("XActionListener", actionPerformed=lambda _: report("clicked", label)))
    return button


def place(event: Any) -> tuple[float, float]:
    return event.X / pad_size.Width, event.Y / pad_size.Height


def on_press(event: Any) -> None:
    # LibreOffice reports a right click twice: as a press, and as the request for a context menu.
    if not event.PopupTrigger:
        report("down", ("shift+" if event.Modifiers & SHIFT else "") + BUTTONS[event.Buttons], *place(event))
    if event.ClickCount == 2:
        report("double")


def on_key(event: Any) -> None:
    if event.Modifiers == CONTROL and event.KeyCode == uno.getConstantByName("com.sun.star.awt.Key.M"):
        report("key ctrl+m")


def on_start(_: Any) -> None:
    threading.Timer(0.3, status.setText, ["Finished"]).start()


def on_row(_: Any) -> None:
    report("clicked", rows.getSelectedItem())


def open_window(_: Any) -> None:
    global pad_size, rows, status
    dialog.setModel(services.createInstance("com.sun.star.awt.UnoControlDialogModel"))
    dialog.Model.setPropertyValues(("Height", "Sizeable", "Title", "Width"), (120, True, "Matrix form", 250))
    name = add_field("Edit", "Name", 4)
    size = add_field("ListBox", "Size", 22, Dropdown=True)
    volume = add_field("NumericField", "Volume", 40, Spin=True, DecimalAccuracy=0, ValueMax=100.0, Value=0.0)
    urgent = add("CheckBox", "Urgent", (4, 58, 60, 12), Label="Urgent")
    add_button("Apply", 76)
    add_button("Start", 94).addActionListener(listener("XActionListener", actionPerformed=on_start))
    pad = add("FixedText", "Pad", (124, 4, 120, 44), BackgroundColor=0x00C864)
    rows = add("ListBox", "Rows", (124, 52, 120, 44))
    status = add("FixedText", "Status", (124, 100, 60, 12), Label="Waiting")
    dialog.setVisible(False)
    dialog.createPeer(services.createInstance("com.sun.star.awt.Toolkit"), None)
    pad_size = pad.getPosSize()
    size.addItems(("Small", "Medium", "Large"), 0)
    size.selectItemPos(0, True)
    rows.addItems(tuple(f"Row {number}" for number in range(1, 21)), 0)

    name.addTextListener(listener("XTextListener", textChanged=lambda _: report("name", name.Text)))
    name.addKeyListener(listener("XKeyListener", keyPressed=on_key))
    size.addItemListener(
        listener("XItemListener", itemStateChanged=lambda _: report("size", size.SelectedItem))
    )
    rows.addItemListener(listener("XItemListener", itemStateChanged=on_row))
    volume.addTextListener(listener("XTextListener", textChanged=lambda _: report("volume", volume.Text)))
    urgent.addItemListener(
        listener(
            "XItemListener", itemStateChanged=lambda event: report("urgent", str(event.Selected == 1).lower())
        )
    )
    pad.addMouseListener(
        listener(
            "XMouseListener",
            mousePressed=on_press,
            mouseReleased=lambda event: report("up", BUTTONS[event.Buttons], *place(event)),
        )
    )
    pad.addMouseMotionListener(
        listener("XMouseMotionListener", mouseMoved=lambda event: report("motion", *place(event)))
    )
    dialog.addTopWindowListener(listener("XTopWindowListener", windowClosing=lambda _: dialog.dispose()))
    dialog.setVisible(True)
    name.setFocus()


services = connect()
dialog = services.createInstance("com.sun.star.awt.UnoControlDialog")
pad_size: Any = None
rows: Any = None
status: Any = None
# LibreOffice deadlocks if another thread uses a window while its main thread moves that window. Calls that
# are made from this callback run on the main thread.
main_thread = services.createInstance("com.sun.star.awt.AsyncCallback")
main_thread.addCallback(listener("XCallback", notify=open_window), None)
threading.Event().wait()

"""The matrix's form in Qt 5 or Qt 6, as the argument says. form.rs describes what it reports."""

import importlib
import sys
from typing import Any

QtCore, QtGui, QtWidgets = (
    importlib.import_module(f"PyQt{sys.argv[1]}.{name}") for name in ("QtCore", "QtGui", "QtWidgets")
)
Qt, Type = QtCore.Qt, QtCore.QEvent.Type
BUTTONS = {
    Qt.MouseButton.LeftButton: "left",
    Qt.MouseButton.MiddleButton: "middle",
    Qt.MouseButton.RightButton: "right",
}


def report(*words: object) -> None:
    print(*words, flush=True)


def button(label: str) -> Any:
    widget = QtWidgets.QPushButton(label)
    widget.clicked.connect(lambda: report("clicked", label))
    return widget


def laid_out(layout: Any, *children: Any) -> Any:
    container = QtWidgets.QWidget()
    container.setLayout(layout)
    for child in children:
        layout.addWidget(child)
    return container


def make_pad() -> Any:
    pad = QtWidgets.QLabel()
    pad.setStyleSheet("background: rgb(0, 200, 100)")
    pad.setFixedSize(300, 100)
    pad.setMouseTracking(True)

    def place(event: Any) -> tuple[float, float]:
        return event.pos().x() / pad.width(), event.pos().y() / pad.height()

    def on_press(event: Any) -> None:
        shift = "shift+" if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else ""
        report("down", shift + BUTTONS[event.button()], *place(event))
        if event.type() == Type.MouseButtonDblClick:
            report("double")

    pad.mousePressEvent = pad.mouseDoubleClickEvent = on_press
    pad.mouseReleaseEvent = lambda event: report("up", BUTTONS[event.button()], *place(event))
    pad.mouseMoveEvent = lambda event: report("motion", *place(event))
    pad.wheelEvent = lambda event: report("wheel", "down" if event.angleDelta().y() < 0 else "up")
    return pad


app = QtWidgets.QApplication(["form"])
name, size, urgent = QtWidgets.QLineEdit(), QtWidgets.QComboBox(), QtWidgets.QCheckBox("Urgent")
volume = QtWidgets.QSlider(Qt.Orientation.Horizontal, maximum=100)
start, status = button("Start"), QtWidgets.QLabel("Waiting")
size.addItems(["Small", "Medium", "Large"])
name.textChanged.connect(lambda text: report("name", text))
size.currentTextChanged.connect(lambda text: report("size", text))
urgent.toggled.connect(lambda is_on: report("urgent", str(is_on).lower()))
volume.valueChanged.connect(lambda value: report("volume", value))
start.clicked.connect(lambda: QtCore.QTimer.singleShot(300, lambda: status.setText("Finished")))

fields = QtWidgets.QFormLayout()
for label, field in [("Name", name), ("Size", size), ("Volume", volume)]:
    fields.addRow(label, field)
scroller = QtWidgets.QScrollArea()
scroller.setWidget(laid_out(QtWidgets.QVBoxLayout(), *(button(f"Row {number}") for number in range(1, 21))))
scroller.setFixedHeight(100)
left = laid_out(fields, urgent, button("Apply"), start)
right = laid_out(QtWidgets.QVBoxLayout(), make_pad(), scroller, status)

window = QtWidgets.QMainWindow(windowTitle="Matrix form")
window.setCentralWidget(laid_out(QtWidgets.QHBoxLayout(), left, right))
menu = window.menuBar().addMenu("Order")
menu.addAction("Export").triggered.connect(lambda: report("menu Export"))
chord = menu.addAction("Mark")
chord.setShortcut(QtGui.QKeySequence("Ctrl+M"))
chord.triggered.connect(lambda: report("key ctrl+m"))
window.show()
name.setFocus()
app.exec()

"""A synthetic app for Qt 5 or 6, as its first argument says, with a table of as many rows as its second.

Its title tells what was last chosen.
"""

import importlib
import sys

core = importlib.import_module(f"PyQt{sys.argv[1]}.QtCore")
widgets = importlib.import_module(f"PyQt{sys.argv[1]}.QtWidgets")
ROWS = int(sys.argv[2])

app = widgets.QApplication(["sample"])
app.setDesktopFileName("sample")
window = widgets.QMainWindow()
window.setWindowTitle("Sample")
menu = window.menuBar().addMenu("&File")
menu.addAction("Open", lambda: window.setWindowTitle("opened"))
menu.addAction("Save", lambda: window.setWindowTitle("saved"))

table = widgets.QTableWidget(ROWS, 2)
for row in range(ROWS):
    table.setItem(row, 0, widgets.QTableWidgetItem(f"Row {row}"))
table.cellClicked.connect(lambda row, _: window.setWindowTitle(f"row {row}"))

tree = widgets.QTreeWidget()
for name in ["Apples", "Pears"]:
    widgets.QTreeWidgetItem(tree, [name]).setCheckState(0, core.Qt.CheckState.Unchecked)
tree.itemChanged.connect(
    lambda item: window.setWindowTitle(f"{item.text(0)}={item.checkState(0) == core.Qt.CheckState.Checked}")
)

details = window.addToolBar("View").addAction("Details")
details.setCheckable(True)
details.triggered.connect(lambda on: window.setWindowTitle(f"details {on}"))

wrap = widgets.QCheckBox("Wrap")
wrap.clicked.connect(lambda on: window.setWindowTitle(f"wrap {on}"))

pages = widgets.QListWidget()
pages.addItems(["Basic", "Advanced"])
pages.setMaximumHeight(60)
pages.currentTextChanged.connect(lambda page: window.setWindowTitle(f"page {page}"))

search = widgets.QComboBox(editable=True)
search_label = widgets.QLabel("Find:")
search_label.setBuddy(search)

expiry = widgets.QDateEdit(core.QDate(2001, 2, 3), displayFormat="yyyy-MM-dd")
expiry.setAccessibleName("Expiry")
expiry.dateChanged.connect(lambda date: window.setWindowTitle(date.toString("yyyy/MM/dd")))

pane = widgets.QWidget()
layout = widgets.QVBoxLayout(pane)
for part in [table, tree, wrap, pages, search_label, search, expiry]:
    layout.addWidget(part)
window.setCentralWidget(pane)
window.setGeometry(100, 100, 300, 650)
window.show()
table.setCurrentCell(1500, 0)
app.exec()

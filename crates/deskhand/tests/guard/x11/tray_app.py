"""A synthetic app that has only a tray icon. Its argument is its name, and choosing `Sync` makes a file.

A click on the icon shows a window.
"""

import sys
from pathlib import Path

from PyQt5.QtGui import QColor, QIcon, QPixmap
from PyQt5.QtWidgets import QApplication, QMenu, QSystemTrayIcon, QWidget

NAME = sys.argv[1]
app = QApplication([NAME, "-name", NAME])
picture = QPixmap(64, 64)
picture.fill(QColor("magenta" if NAME == "Zebrabank" else "blue"))
menu = QMenu()
menu.addAction("Sync", lambda: Path(f"{NAME}.synced").touch())
menu.addSeparator()
option = menu.addMenu("&Options").addAction("On battery")
option.setCheckable(True)
icon = QSystemTrayIcon(QIcon(picture))
icon.setContextMenu(menu)
window = QWidget()
icon.activated.connect(lambda reason: reason == QSystemTrayIcon.Trigger and window.show())
icon.show()
print(flush=True)
app.exec()

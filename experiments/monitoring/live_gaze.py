"""The operator's view on a second monitor: the participant's screen, with their gaze. Only this module imports Qt."""

import sys
import threading
from collections import deque
from collections.abc import Iterator

import numpy as np
from PyQt6.QtCore import QPoint, QPointF, QRect, QRectF, Qt, QTimer
from PyQt6.QtGui import QColor, QFont, QImage, QPainter, QPaintEvent, QPen, QPolygonF
from PyQt6.QtWidgets import QApplication, QWidget

from gazemix.experiments.devices.display import EYE_COLOURS, Disc, ink_on
from gazemix.experiments.monitoring.feed import Shown, Update, received
from gazemix.protocols.study.model import Settings

_FRAME_MS = 40
_TRAIL = 40  # Updates.
_WIDTH_SHARE = 0.5  # Of the operator's monitor. The terminal needs the rest.


class LiveGaze(QWidget):
    """A window that never takes the keyboard, which must stay with the participant's."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(None, Qt.WindowType.WindowDoesNotAcceptFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setWindowTitle("gazemix: live gaze")
        self._screen, self._font = settings.screen, settings.words.font
        self._shown: Shown | None = None
        self._eyes: list[Disc] = []
        self._trail: deque[QPointF] = deque(maxlen=_TRAIL)

    def take(self, update: Update) -> None:
        if update.shown:
            self._shown = update.shown
        seen = update.gaze[np.isfinite(update.gaze["x"])]
        self._eyes = [
            Disc((x, y), self._screen.ppd / 2, EYE_COLOURS[eye])
            for eye, x, y in seen[["eye", "x", "y"]].tolist()
        ]
        if len(seen):
            self._trail.append(QPointF(seen["x"].mean(), seen["y"].mean()))
        elif not len(update.gaze):
            self._trail.clear()
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if (shown := self._shown) is None:
            return
        (width, height), ink = self._screen.size, QColor(*ink_on(shown.background))
        painter = QPainter(self)
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.scale(scale := min(self.width() / width, self.height() / height), scale)
        painter.fillRect(0, 0, width, height, QColor(*shown.background))
        for place, pixels in shown.pictures:
            rows, columns = pixels.shape[:2]
            data = pixels.tobytes()
            image = QImage(data, columns, rows, 3 * columns, QImage.Format.Format_RGB888)
            painter.drawImage(QRect(place.left_px, place.top_px, *place.size), image)
        painter.setPen(ink)
        for label in shown.labels:
            (font := QFont(self._font)).setPixelSize(round(label.size * height / 30))
            painter.setFont(font)
            room = QRectF(0, 0, label.width * width, height)
            room.moveCenter(QPointF(label.x * width, label.y * height))
            painter.drawText(room, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, label.text)
        painter.setPen(QPen(QColor(255, 40, 160), 2 / scale))
        painter.drawPolyline(QPolygonF(list(self._trail)))
        dot = [Disc(shown.dot, self._screen.ppd / 4)] if shown.dot else []
        for disc in (*shown.discs, *self._eyes, *dot):
            colour = QColor(*disc.colour) if disc.colour else ink
            painter.setPen(QPen(QColor("black") if disc in self._eyes else colour, 1 / scale))
            painter.setBrush(colour if disc.filled else Qt.BrushStyle.NoBrush)
            painter.drawEllipse(QPointF(*disc.centre), disc.radius_px, disc.radius_px)
        painter.end()


def main() -> None:
    messages = received()
    opening = next(messages)
    settings, corner = opening.settings, QPoint(*opening.corner_px)
    application = QApplication(sys.argv)
    application.setQuitOnLastWindowClosed(False)
    free = [screen for screen in application.screens() if not screen.geometry().contains(corner)]
    view = LiveGaze(settings)
    if free:  # Mirrored monitors leave none, and nothing may ever cover the participant's.
        room = free[0].availableGeometry()
        width = round(_WIDTH_SHARE * room.width())
        height = width * settings.screen.height_px // settings.screen.width_px
        view.setGeometry(room.right() - width - 10, room.top() + 40, width, height)
        view.show()
    waiting: deque[Update] = deque()
    reader = threading.Thread(target=_gather, args=(messages, waiting), daemon=True)
    reader.start()

    def refresh() -> None:
        while waiting:
            view.take(waiting.popleft())
        if not reader.is_alive():
            application.exit()

    timer = QTimer()
    timer.timeout.connect(refresh)
    timer.start(_FRAME_MS)
    application.exec()


def _gather(messages: Iterator[Update], waiting: deque[Update]) -> None:
    for update in messages:
        waiting.append(update)


if __name__ == "__main__":
    main()

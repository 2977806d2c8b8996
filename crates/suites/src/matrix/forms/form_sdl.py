"""The matrix's form in SDL, which has no accessibility tree. form.rs describes what it reports.

Like many games, it reads the state of the mouse once a frame, and so misses a click that is shorter than one.
"""

import pygame
import pygame.scrap

PAD = pygame.Rect(20, 20, 300, 100)
BUTTONS = ["left", "middle", "right"]
DOUBLE_CLICK_MS = 400
FRAMES_PER_SECOND = 60


def report(*words: object) -> None:
    print(*words, flush=True)


class Mouse:
    def __init__(self) -> None:
        self.buttons = [False] * len(BUTTONS)
        self.position = self.pressed_position = (0, 0)
        self.pressed_at = 0

    def poll(self) -> None:
        position = pygame.mouse.get_pos()
        place = ((position[0] - PAD.x) / PAD.width, (position[1] - PAD.y) / PAD.height)
        if position != self.position:
            report("motion", *place)
        buttons = list(pygame.mouse.get_pressed())
        for name, was_down, is_down in zip(BUTTONS, self.buttons, buttons, strict=True):
            if is_down and not was_down:
                shift = "shift+" if pygame.key.get_mods() & pygame.KMOD_SHIFT else ""
                report("down", shift + name, *place)
                now = pygame.time.get_ticks()
                if position == self.pressed_position and now - self.pressed_at < DOUBLE_CLICK_MS:
                    report("double")
                self.pressed_position, self.pressed_at = position, now
            elif was_down and not is_down:
                report("up", name, *place)
        self.position, self.buttons = position, buttons


def run() -> None:
    pygame.display.init()
    pygame.display.set_caption("Matrix form")
    screen = pygame.display.set_mode((340, 140), pygame.RESIZABLE)
    pygame.scrap.init()
    clock, mouse, text = pygame.time.Clock(), Mouse(), ""
    while True:
        for event in pygame.event.get():
            before = text
            is_chord = event.type == pygame.KEYDOWN and event.mod & pygame.KMOD_CTRL
            if event.type == pygame.QUIT:
                return
            if event.type == pygame.TEXTINPUT:
                text += event.text
            elif event.type == pygame.MOUSEWHEEL:
                report("wheel", "down" if event.y < 0 else "up")
            elif is_chord and event.key == pygame.K_m:
                report("key ctrl+m")
            elif is_chord and event.key == pygame.K_v:
                text += (pygame.scrap.get("text/plain;charset=utf-8") or b"").decode()
            if text != before:
                report("name", text)
        mouse.poll()
        screen.fill((240, 240, 240))
        screen.fill((0, 200, 100), PAD)
        pygame.display.flip()
        clock.tick(FRAMES_PER_SECOND)


run()

"""A synthetic SDL app that asks 20 times a second what is down. Its title counts the presses that it saw."""

import pygame

pygame.display.init()
screen = pygame.display.set_mode((400, 300))
clock = pygame.time.Clock()
was_down, presses = (False, False), [0, 0]
while True:
    pygame.event.get()
    is_down = (pygame.mouse.get_pressed()[0], pygame.key.get_pressed()[pygame.K_SPACE])
    presses = [count + (now and not was) for count, now, was in zip(presses, is_down, was_down, strict=True)]
    if is_down != was_down or not any(presses):
        pygame.display.set_caption(f"{presses[0]} clicks, {presses[1]} keys.")
    was_down = is_down
    screen.fill("navy")
    pygame.display.flip()
    clock.tick(20)

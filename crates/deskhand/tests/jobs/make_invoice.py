"""Writes invoice.pdf, a synthetic document of three pages with a reference on the last."""

import cairo

with cairo.PDFSurface("invoice.pdf", 595, 842) as surface:
    context = cairo.Context(surface)
    for number in (1, 2, 3):
        context.move_to(72, 72)
        context.show_text(f"Page {number} of the invoice")
        if number == 3:
            context.move_to(72, 144)
            context.show_text("Reference K4711")
        context.show_page()

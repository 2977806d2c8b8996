//! Seeded pages. Each control sits in up to three layouts that make it hard to aim at, one inside another.

use fastrand::Rng;

const CONTROLS_ON_A_PAGE: usize = 20;
const WORDS: [&str; 8] = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath"];

pub struct Page {
    pub html: String,
    pub controls: Vec<Control>,
}

pub struct Control {
    /// A word of its label that nothing else on the page has.
    pub name: String,
    /// Its shape and layouts, from the inside out, for the report of a fault.
    pub description: String,
    /// Whether a person could click it. One that is wholly covered must be refused.
    pub is_reachable: bool,
    /// Whether it lies in a frame of another origin, which Chromium describes only once it has been in view.
    pub is_sandboxed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Button,
    /// A link that runs over the end of a line, so that the middle of its bounds is not on it.
    WrappedLink,
    CheckBox,
    Field,
    /// A button with another control at its middle.
    Card,
    /// A button whose middle is covered.
    PartlyCovered,
    WhollyCovered,
    /// A wide button of which a box without scroll bars shows only the start.
    CutOff,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Scrolled,
    ScrolledSideways,
    /// A scrolling box whose lower part an outer box clips.
    Clipped,
    /// A scrolling box with a header that stays at its top.
    UnderHeader,
    Scaled,
    Rotated,
    Framed,
    /// A frame of another origin, which browsers run in another process.
    Sandboxed,
}

impl Page {
    pub fn generate(seed: u64) -> Self {
        let mut generator = Generator(Rng::with_seed(seed));
        let (mut body, mut controls) = (String::new(), Vec::new());
        if generator.0.bool() {
            body += r#"<header class="pinned" style="height:60px;z-index:2">A pinned header</header>"#;
        }
        for index in 0..CONTROLS_ON_A_PAGE {
            let (html, control) = generator.control(format!("T{index:02}x"));
            body += &format!("<section>{html}</section>");
            controls.push(control);
        }
        // Jumping about the page makes Deskhand scroll both ways.
        generator.0.shuffle(&mut controls);
        Self { html: page(&body), controls }
    }

    /// A page of plain buttons.
    pub fn of_buttons(count: usize) -> Self {
        let control = |index| Control {
            name: format!("T{index:02}x"),
            description: "Button".into(),
            is_reachable: true,
            is_sandboxed: false,
        };
        let controls: Vec<_> = (0..count).map(control).collect();
        let buttons: Vec<_> = controls.iter().map(|control| button(&control.name, "margin:12px")).collect();
        Self { html: page(&buttons.concat()), controls }
    }
}

fn page(body: &str) -> String {
    include_str!("page.html").replace("$DOCUMENT", &document(body))
}

fn document(body: &str) -> String {
    format!("{}{body}", include_str!("document.html"))
}

fn button(name: &str, style: &str) -> String {
    format!(r#"<button data-name="{name}" style="{style}">{name}</button>"#)
}

fn gap(height: u32) -> String {
    format!(r#"<div style="height:{height}px"></div>"#)
}

struct Generator(Rng);

impl Generator {
    fn control(&mut self, name: String) -> (String, Control) {
        use Layout::*;
        use Shape::*;
        let shapes = [Button, Button, WrappedLink, WrappedLink, CheckBox, Field, Card, PartlyCovered, CutOff];
        let shape = if self.0.u32(..25) == 0 { WhollyCovered } else { self.pick(&shapes) };
        let (mut html, mut description) = (self.shape(shape, &name), format!("{shape:?}"));
        for _ in 0..self.0.u32(0..=3) {
            let layout = self.pick(&[
                Scrolled,
                ScrolledSideways,
                Clipped,
                UnderHeader,
                Scaled,
                Rotated,
                Framed,
                Sandboxed,
            ]);
            html = self.wrap(layout, &html);
            description += &format!(" in {layout:?}");
        }
        let is_sandboxed = description.contains("Sandboxed");
        (html, Control { name, description, is_reachable: shape != WhollyCovered, is_sandboxed })
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    fn words(&mut self, count: usize) -> String {
        (0..count).map(|_| self.pick(&WORDS)).collect::<Vec<_>>().join(" ")
    }

    fn shape(&mut self, shape: Shape, name: &str) -> String {
        let other = button("other", "");
        let covered = |cover: &str| {
            let button = button(name, "width:180px;height:40px");
            format!(
                r#"<div style="position:relative">{button}<div class="cover" style="{cover}">over</div></div>"#
            )
        };
        match shape {
            Shape::Button => format!("{other}{}{other}", button(name, "")),
            Shape::WrappedLink => {
                let (width, before, after) = (self.0.u32(220..300), self.words(4), self.words(5));
                format!(
                    r##"<p style="width:{width}px">{before} <a href="#" data-name="{name}">{name}<br>link</a>
                    <a href="#" data-name="other">{after}</a></p>"##
                )
            }
            Shape::CheckBox => {
                format!(r#"<input type="checkbox" data-name="{name}" aria-label="{name}">{other}"#)
            }
            Shape::Field => format!(r#"<input readonly data-name="{name}" aria-label="{name}">{other}"#),
            Shape::Card => format!(
                r#"<div role="link" tabindex="0" data-name="{name}" aria-label="{name}"
                style="width:200px;padding:24px 0;text-align:center;background:lavender">{other}</div>"#
            ),
            Shape::PartlyCovered => {
                covered(&format!("left:{}px;top:0;width:130px;height:40px", self.0.u32(40..80)))
            }
            Shape::WhollyCovered => covered("left:-4px;top:-4px;width:188px;height:48px"),
            Shape::CutOff => {
                let wide = button(name, "width:300px;text-align:left");
                format!(
                    r#"<div style="display:flex"><div style="width:90px;overflow:clip">{wide}</div>{other}</div>"#
                )
            }
        }
    }

    /// Every layout leaves all of its content within the person's reach, if need be by scrolling.
    fn wrap(&mut self, layout: Layout, inner: &str) -> String {
        let (before, after) = (gap(self.0.u32(0..400)), gap(self.0.u32(160..300)));
        let height = self.0.u32(140..220);
        let scroller = |height: u32, header: &str| {
            format!(r#"<div class="scroller" style="height:{height}px">{header}{before}{inner}{after}</div>"#)
        };
        let transformed = |transform: String| {
            format!(
                r#"<div style="padding:100px 140px;width:400px"><div style="transform:{transform}">{inner}</div></div>"#
            )
        };
        let framed = |attributes: &str| {
            let source = document(&format!("{before}{inner}")).replace('&', "&amp;").replace('"', "&quot;");
            format!(
                r#"<iframe {attributes} width="520" height="{height}" srcdoc="<!doctype html>{source}"></iframe>"#
            )
        };
        match layout {
            Layout::Scrolled => scroller(height, ""),
            Layout::UnderHeader => {
                scroller(height, r#"<div class="pinned" style="height:50px">Header</div>"#)
            }
            Layout::Clipped => {
                format!(
                    r#"<div style="height:{height}px;overflow:clip">{}</div>"#,
                    scroller(height + 120, "")
                )
            }
            Layout::ScrolledSideways => format!(
                r#"<div class="scroller" style="width:380px"><div style="margin-left:{}px;width:700px">{inner}</div></div>"#,
                self.0.u32(200..700)
            ),
            Layout::Scaled => transformed(format!("scale({})", self.pick(&[0.6, 0.8, 1.15]))),
            Layout::Rotated => transformed(format!("rotate({}deg)", self.pick(&[-12, -5, 8, 180]))),
            Layout::Framed => framed(""),
            Layout::Sandboxed => framed(r#"sandbox="allow-scripts""#),
        }
    }
}

//! Colours and type, light and dark.

use eframe::egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, RichText, Stroke, Style,
    TextStyle, Theme, Ui, vec2,
};

pub struct Palette {
    pub window: Color32,
    pub sidebar: Color32,
    pub card: Color32,
    /// Tracks, wells and hovered rows.
    pub well: Color32,
    pub line: Color32,
    pub text: Color32,
    pub faint: Color32,
    accent: Color32,
    good: Color32,
    warning: Color32,
    danger: Color32,
}

pub(super) const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const LIGHT: Palette = Palette {
    window: rgb(0xf8f8fa),
    sidebar: rgb(0xeff0f4),
    card: rgb(0xffffff),
    well: rgb(0xf0f1f5),
    line: rgb(0xdfe1e8),
    text: rgb(0x191b23),
    faint: rgb(0x626777),
    accent: rgb(0x4553d8),
    good: rgb(0x14794a),
    warning: rgb(0x965a00),
    danger: rgb(0xc42b35),
};

const DARK: Palette = Palette {
    window: rgb(0x17181d),
    sidebar: rgb(0x111216),
    card: rgb(0x202229),
    well: rgb(0x2a2c35),
    line: rgb(0x333641),
    text: rgb(0xeceef4),
    faint: rgb(0x9ba0b0),
    accent: rgb(0x95a0ff),
    good: rgb(0x5ccf96),
    warning: rgb(0xf0b657),
    danger: rgb(0xff8589),
};

pub fn palette(ui: &Ui) -> &'static Palette {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

/// What a colour means.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Accent,
    Good,
    Warning,
    Danger,
}

impl Palette {
    pub fn ink(&self, tone: Tone) -> Color32 {
        match tone {
            Tone::Plain => self.text,
            Tone::Accent => self.accent,
            Tone::Good => self.good,
            Tone::Warning => self.warning,
            Tone::Danger => self.danger,
        }
    }

    /// A background on which the tone's ink reads well.
    pub fn wash(&self, tone: Tone) -> Color32 {
        // The dark theme's inks are the bright ones, which tint without turning muddy.
        self.card.lerp_to_gamma(DARK.ink(tone), 0.16)
    }
}

pub fn title(text: impl Into<String>) -> RichText {
    strong(text).size(20.0).variation("wght", 650.0)
}

pub fn strong(text: impl Into<String>) -> RichText {
    RichText::new(text).variation("wght", 560.0)
}

pub fn caption(text: impl Into<String>) -> RichText {
    RichText::new(text).small().weak()
}

pub fn install(context: &Context) {
    let mut fonts = FontDefinitions::default();
    let inter = FontData::from_static(include_bytes!("../../assets/Inter.ttf"));
    fonts.font_data.insert("Inter".into(), inter.into());
    fonts.families.entry(FontFamily::Proportional).or_default().insert(0, "Inter".into());
    context.set_fonts(fonts);
    context.style_mut_of(Theme::Light, |style| apply_palette(style, &LIGHT));
    context.style_mut_of(Theme::Dark, |style| apply_palette(style, &DARK));
}

/// X11 has no notion of a dark desktop, so there GTK's settings decide. macOS tells the window itself.
pub fn follow_desktop(context: &Context) {
    if cfg!(target_os = "linux") {
        let scheme = std::env::var("GTK_THEME").ok().or_else(|| {
            let key = ["get", "org.gnome.desktop.interface", "color-scheme"];
            String::from_utf8(std::process::Command::new("gsettings").args(key).output().ok()?.stdout).ok()
        });
        context.set_theme(Theme::from_dark_mode(
            scheme.is_some_and(|name| name.to_lowercase().contains("dark")),
        ));
    }
}

fn apply_palette(style: &mut Style, colors: &Palette) {
    style.text_styles.extend([
        (TextStyle::Body, FontId::proportional(14.0)),
        (TextStyle::Button, FontId::proportional(14.0)),
        (TextStyle::Small, FontId::proportional(12.5)),
        (TextStyle::Monospace, FontId::monospace(12.5)),
    ]);
    style.spacing.item_spacing = vec2(10.0, 10.0);
    style.spacing.extra_text_line_spacing = 2.0;
    style.spacing.scroll.dormant_handle_opacity = 0.3;
    style.spacing.scroll.active_handle_opacity = 0.3;
    style.spacing.scroll.floating_width = 4.0;
    style.spacing.scroll.fade.strength = 0.0;
    style.interaction.selectable_labels = false;

    let visuals = &mut style.visuals;
    visuals.panel_fill = colors.window;
    visuals.window_fill = colors.card;
    visuals.window_stroke = Stroke::new(1.0, colors.line);
    visuals.weak_text_color = Some(colors.faint);
    visuals.text_edit_bg_color = Some(colors.card);
    visuals.selection.bg_fill = colors.card.lerp_to_gamma(colors.accent, 0.25);
    visuals.selection.stroke = Stroke::new(1.5, colors.accent);
    visuals.text_cursor.stroke = Stroke::new(1.5, colors.accent);
    // Blinking would redraw an idle window for ever.
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    for state in
        [&mut widgets.noninteractive, &mut widgets.inactive, &mut widgets.hovered, &mut widgets.active]
    {
        state.fg_stroke.color = colors.text;
        state.bg_stroke = Stroke::new(1.0, colors.line);
        state.corner_radius = CornerRadius::same(8);
        state.expansion = 0.0;
    }
}

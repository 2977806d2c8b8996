//! AT-SPI's roles and states, and what they are in Deskhand's vocabulary.

use deskhand_protocol::{Role, State, States};

/// An AT-SPI role.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kind(pub u32);

impl Kind {
    pub const CHECK_BOX: Self = Self(7);
    pub const FILLER: Self = Self(20);
    pub const LABEL: Self = Self(29);
    pub const MENU: Self = Self(33);
    pub const PASSWORD: Self = Self(40);
    pub const ROOT_PANE: Self = Self(46);
    pub const SCROLL_PANE: Self = Self(49);
    pub const SWITCH: Self = Self(130);
    pub const TOGGLE_BUTTON: Self = Self(62);
    pub const CELL: Self = Self(56);
    pub const VIEWPORT: Self = Self(68);
    pub const SPREADSHEET: Self = Self(92);

    /// The numbers are those of `AtspiRole`.
    pub fn role(self) -> Role {
        match self.0 {
            2 | 101 | 102 => Role::Alert,
            43 | 62 | 129 => Role::Button,
            56 => Role::Cell,
            7 => Role::Checkbox,
            10 | 57 => Role::ColumnHeader,
            11 => Role::Combobox,
            9 | 16 | 19 | 22 => Role::Dialog,
            82 | 92..=96 => Role::Document,
            87 => Role::Form,
            39 | 99 | 109 => Role::Group,
            83 => Role::Heading,
            3 | 26 | 27 => Role::Image,
            88 => Role::Link,
            31 | 121 => Role::List,
            98 => Role::Listbox,
            32 => Role::ListItem,
            33 | 41 => Role::Menu,
            34 => Role::MenuBar,
            35 | 59 => Role::MenuItem,
            8 => Role::MenuItemCheckbox,
            45 => Role::MenuItemRadio,
            103 => Role::Meter,
            110 => Role::Navigation,
            73 => Role::Paragraph,
            42 => Role::ProgressBar,
            44 => Role::Radio,
            90 => Role::Row,
            47 | 58 => Role::RowHeader,
            48 => Role::ScrollBar,
            50 => Role::Separator,
            15 | 51 => Role::Slider,
            52 => Role::SpinButton,
            54 => Role::Status,
            130 => Role::Switch,
            37 => Role::Tab,
            55 => Role::Table,
            38 => Role::TabList,
            60 => Role::Terminal,
            29 | 81 | 116 => Role::Text,
            40 | 61 | 77 | 79 => Role::Textbox,
            63 => Role::Toolbar,
            64 => Role::Tooltip,
            65 | 66 => Role::Tree,
            91 => Role::TreeItem,

            23 | 69 => Role::Window,
            _ => Role::Generic,
        }
    }

    /// Whether it shows only part of its content at a time.
    pub fn scrolls(self) -> bool {
        matches!(self, Self::SCROLL_PANE | Self::VIEWPORT) || self.role() == Role::Document
    }
}

bitflags::bitflags! {
    /// AT-SPI states, at the positions of `AtspiStateType`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Bits: u64 {
        const ACTIVE = 1 << 1;
        const BUSY = 1 << 3;
        const CHECKED = 1 << 4;
        const DEFUNCT = 1 << 6;
        const EDITABLE = 1 << 7;
        const ENABLED = 1 << 8;
        const EXPANDABLE = 1 << 9;
        const EXPANDED = 1 << 10;
        const FOCUSABLE = 1 << 11;
        const FOCUSED = 1 << 12;
        const MODAL = 1 << 16;
        const MULTI_LINE = 1 << 17;
        const PRESSED = 1 << 20;
        const SELECTABLE = 1 << 22;
        const SELECTED = 1 << 23;
        const SENSITIVE = 1 << 24;
        const SHOWING = 1 << 25;
        const VISIBLE = 1 << 30;
        const MANAGES_DESCENDANTS = 1 << 31;
        const INDETERMINATE = 1 << 32;
        const REQUIRED = 1 << 33;
        const INVALID_ENTRY = 1 << 36;
        const SUPPORTS_AUTOCOMPLETION = 1 << 37;
    }
}

impl Bits {
    pub fn from_words(words: &[u32]) -> Self {
        Self::from_bits_truncate(
            words.iter().take(2).rev().fold(0, |bits, word| bits << 32 | u64::from(*word)),
        )
    }

    pub fn states(self, kind: Kind, role: Role) -> States {
        let has = |bit| self.contains(bit);
        // Qt has no other way to tell which tab is shown.
        let is_current_tab = role == Role::Tab && has(Self::FOCUSED) && !has(Self::SELECTABLE);
        let is_button = role == Role::Button;
        let applying = [
            (State::Focused, has(Self::FOCUSED) && !is_current_tab),
            (State::Disabled, !self.intersects(Self::ENABLED | Self::SENSITIVE) && role.is_control()),
            (State::Checked, has(Self::CHECKED) && !is_button),
            (State::Mixed, has(Self::INDETERMINATE)),
            (State::Pressed, is_button && self.intersects(Self::CHECKED | Self::PRESSED)),
            (State::Selected, has(Self::SELECTED) || is_current_tab),
            (State::Expanded, has(Self::EXPANDED)),
            (State::Collapsed, has(Self::EXPANDABLE) && !has(Self::EXPANDED) && role != Role::Combobox),
            (State::ReadOnly, role == Role::Textbox && !has(Self::EDITABLE)),
            (State::Editable, role == Role::Combobox && has(Self::EDITABLE)),
            (State::Multiline, role == Role::Textbox && has(Self::MULTI_LINE)),
            (State::Required, has(Self::REQUIRED)),
            (State::Invalid, has(Self::INVALID_ENTRY)),
            (State::Modal, has(Self::MODAL)),
            (State::Password, kind == Kind::PASSWORD),
        ];
        applying.into_iter().filter_map(|(state, applies)| applies.then_some(state)).collect()
    }
}

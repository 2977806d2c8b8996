//! AT-SPI's roles and states, and what they are in Deskhand's vocabulary.

pub use atspi_common::{Role as AtspiRole, State as AtspiState, StateSet};
use deskhand_protocol::{Role, State, States};

/// Stands in an object's text for one of its children.
pub const EMBEDDED_OBJECT: char = '\u{fffc}';

/// A role as it comes over the bus. A newer app may send one that `atspi-common` has no name for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RoleCode(pub u32);

impl From<AtspiRole> for RoleCode {
    fn from(role: AtspiRole) -> Self {
        Self(role as u32)
    }
}

impl RoleCode {
    /// `ATSPI_ROLE_SWITCH`, which came with AT-SPI 2.56.
    const SWITCH: Self = Self(130);

    pub fn named(self) -> AtspiRole {
        AtspiRole::try_from(self.0).unwrap_or(AtspiRole::Unknown)
    }

    pub fn role(self) -> Role {
        use AtspiRole::*;
        if self == Self::SWITCH {
            return Role::Switch;
        }
        match self.named() {
            Alert | Notification | InfoBar => Role::Alert,
            Button | ToggleButton | PushButtonMenu => Role::Button,
            TableCell => Role::Cell,
            CheckBox => Role::Checkbox,
            ColumnHeader | TableColumnHeader => Role::ColumnHeader,
            ComboBox => Role::Combobox,
            ColorChooser | Dialog | FileChooser | FontChooser => Role::Dialog,
            DocumentFrame | DocumentSpreadsheet | DocumentPresentation | DocumentText | DocumentWeb
            | DocumentEmail => Role::Document,
            Form => Role::Form,
            Panel | Grouping | Article | Page => Role::Group,
            Heading => Role::Heading,
            Animation | Icon | Image => Role::Image,
            Link => Role::Link,
            List | DescriptionList => Role::List,
            ListBox => Role::Listbox,
            ListItem => Role::ListItem,
            Menu | PopupMenu => Role::Menu,
            MenuBar => Role::MenuBar,
            MenuItem | TearoffMenuItem => Role::MenuItem,
            CheckMenuItem => Role::MenuItemCheckbox,
            RadioMenuItem => Role::MenuItemRadio,
            LevelBar => Role::Meter,
            Landmark => Role::Navigation,
            Paragraph => Role::Paragraph,
            ProgressBar => Role::ProgressBar,
            RadioButton => Role::Radio,
            TableRow => Role::Row,
            RowHeader | TableRowHeader => Role::RowHeader,
            ScrollBar => Role::ScrollBar,
            Separator => Role::Separator,
            Dial | Slider => Role::Slider,
            SpinButton => Role::SpinButton,
            StatusBar => Role::Status,
            PageTab => Role::Tab,
            Table => Role::Table,
            PageTabList => Role::TabList,
            Terminal => Role::Terminal,
            Label | Caption | Static | Subscript | Superscript | Mark | ContentInsertion => Role::Text,
            PasswordText | Text | Editbar | Entry => Role::Textbox,
            ToolBar => Role::Toolbar,
            ToolTip => Role::Tooltip,
            Tree | TreeTable => Role::Tree,
            TreeItem => Role::TreeItem,
            Frame | Window => Role::Window,
            _ => Role::Generic,
        }
    }
}

/// Reads the two words of a state set. States that `atspi-common` does not know are left out.
pub fn state_set(words: &[u32]) -> StateSet {
    const KNOWN: u64 = ((AtspiState::ReadOnly as u64) << 1) - 1;
    let bits = words.iter().take(2).rev().fold(0, |bits, word| bits << 32 | u64::from(*word));
    StateSet::from_bits(bits & KNOWN).unwrap_or_default()
}

/// The states that an element with this role shows.
pub fn states(set: StateSet, role: Role) -> States {
    use AtspiState::*;
    let has = |state: AtspiState| set.contains(state);
    let is_button = role == Role::Button;
    let applying = [
        (State::Focused, has(Focused)),
        (State::Disabled, !has(Enabled) && !has(Sensitive) && role.is_control()),
        (State::Checked, has(Checked) && !is_button),
        (State::Mixed, has(Indeterminate)),
        (State::Pressed, is_button && (has(Checked) || has(Pressed))),
        (State::Selected, has(Selected)),
        (State::Expanded, has(Expanded)),
        (State::Collapsed, has(Expandable) && !has(Expanded) && role != Role::Combobox),
        (State::ReadOnly, role == Role::Textbox && !has(Editable)),
        (State::Editable, role == Role::Combobox && has(Editable)),
        (State::Multiline, role == Role::Textbox && has(MultiLine)),
        (State::Required, has(Required)),
        (State::Invalid, has(InvalidEntry)),
        (State::Modal, has(Modal)),
    ];
    applying.into_iter().filter_map(|(state, applies)| applies.then_some(state)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roles_and_states_from_a_newer_app_do_not_hide_the_known_ones() {
        assert_eq!(
            [130, 43, 9_999].map(|code| RoleCode(code).role()),
            [Role::Switch, Role::Button, Role::Generic]
        );
        assert_eq!(
            state_set(&[1 << 12, 1 << 31 | 1]),
            StateSet::new(AtspiState::Focused | AtspiState::Indeterminate)
        );
    }
}

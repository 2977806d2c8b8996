//! One object as it is being read, and the handle by which it is found again.

use std::hash::{Hash, Hasher};

use deskhand_core::platform::{Handle, Node};
use deskhand_protocol::{Rect, Role, State};

use super::app::Toolkit;
use super::atspi::Object;
use super::roles::{Bits, Kind};
use super::sheet::Address;

/// What a [`Handle`] holds.
#[derive(Clone, Debug)]
pub struct Target {
    pub object: Object,
    pub cell: Option<Cell>,
    /// What the role depends on, besides the object itself.
    pub setting: Setting,
}

/// Calc and Qt's trees make a new object each time that they are asked for a cell, so such a cell
/// is known by its place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub table: Object,
    pub address: Address,
    /// In a tree, where rows come and go, the text of the row's first cell. In a sheet, `None`.
    pub row_name: Option<String>,
}

impl Target {
    fn identity(&self) -> Result<&Cell, &Object> {
        self.cell.as_ref().ok_or(&self.object)
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Target {}

impl Hash for Target {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// What an object lies in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Setting {
    #[default]
    Plain,
    /// A menu bar or a menu.
    Menu,
    /// A combo box.
    Select,
    /// A spreadsheet document, which holds the sheet and the shapes on it.
    Spreadsheet,
}

#[derive(Clone)]
pub struct Item {
    pub object: Object,
    pub cell: Option<Cell>,
    pub setting: Setting,
    pub kind: Kind,
    pub bits: Bits,
    pub name: String,
    /// Root pixels.
    pub bounds: Option<Rect>,
    pub off_screen: bool,
    pub value: Option<String>,
    /// Characters of the whole text.
    pub length: usize,
    pub range: (Option<f64>, Option<f64>),
    /// The object that the next question is about: a label, or a chosen option.
    pub other: Option<Object>,
}

impl Item {
    pub fn new(object: Object, setting: Setting) -> Self {
        Self {
            object,
            cell: None,
            setting,
            kind: Kind::default(),
            bits: Bits::default(),
            name: String::new(),
            bounds: None,
            off_screen: false,
            value: None,
            length: 0,
            range: (None, None),
            other: None,
        }
    }

    pub fn role(&self) -> Role {
        match (self.kind.role(), self.setting) {
            (Role::MenuItem | Role::ListItem | Role::Cell, Setting::Select) => Role::Option,
            (Role::Menu | Role::List, Setting::Select) => Role::Listbox,
            // In GTK 3 an entry with a submenu is that menu.
            (Role::Menu, Setting::Menu) if self.kind == Kind::MENU && !self.name.is_empty() => Role::MenuItem,
            (Role::Generic, _) if self.bits.contains(Bits::EDITABLE | Bits::FOCUSABLE) => Role::Textbox,
            (role, _) => role,
        }
    }

    pub fn is_in_sheet(&self) -> bool {
        self.cell.as_ref().is_some_and(|cell| cell.row_name.is_none())
    }

    /// Whether it lies in a menu or a select.
    pub fn drops_down(&self) -> bool {
        matches!(self.setting, Setting::Menu | Setting::Select)
    }

    /// Calc keeps a deleted shape in its tree, and crashes when asked for its name.
    pub fn may_be_named(&self) -> bool {
        self.kind != Kind::FILLER && (self.setting != Setting::Spreadsheet || self.role() == Role::Table)
    }

    /// What its children lie in.
    pub fn inner_setting(&self) -> Setting {
        match self.kind.role() {
            Role::Combobox => Setting::Select,
            _ if self.kind == Kind::SPREADSHEET => Setting::Spreadsheet,
            Role::Menu | Role::MenuBar if self.setting == Setting::Plain => Setting::Menu,
            _ => self.setting,
        }
    }

    /// Whether it shows its descendants only within its own bounds.
    pub fn clips(&self) -> bool {
        self.kind.scrolls() || self.bits.contains(Bits::MANAGES_DESCENDANTS)
    }

    /// GTK 4 says of a window alone that it is showing, and GTK 3 denies it of a viewport that is scrolled.
    pub fn is_showing(&self, toolkit: Toolkit) -> bool {
        self.bits.contains(if toolkit == Toolkit::Gtk4 || self.kind == Kind::VIEWPORT {
            Bits::VISIBLE
        } else {
            Bits::SHOWING
        })
    }

    /// Whether the app has hidden it, as against scrolling it away or closing its menu.
    pub fn is_hidden(&self, toolkit: Toolkit) -> bool {
        // Qt calls the rows that are out of view invisible.
        let is_row =
            toolkit == Toolkit::Qt && matches!(self.role(), Role::Cell | Role::ListItem | Role::TreeItem);
        !self.bits.contains(Bits::VISIBLE) && !self.drops_down() && !self.is_in_sheet() && !is_row
    }

    /// GTK 3 says that every cell is showing, and gives no place for those that are not.
    pub fn is_cell_out_of_view(&self) -> bool {
        self.kind == Kind::CELL && self.bounds.is_none()
    }

    /// Whether nobody will ask where it is.
    pub fn is_wrapper(&self) -> bool {
        matches!(self.role(), Role::Generic | Role::Group | Role::Separator)
            && self.name.is_empty()
            && !self.kind.scrolls()
            && !self.bits.intersects(Bits::FOCUSABLE | Bits::MODAL)
    }

    pub fn set_name(&mut self, name: String, toolkit: Toolkit) {
        let role = self.kind.role();
        // GTK 4 calls a widget that has no label by its class.
        let is_class =
            |prefix| name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_uppercase));
        let is_class = !name.contains(' ') && ["Gtk", "Adw"].into_iter().any(is_class)
            || matches!((role, name.as_str()), (Role::Tab, "Tab") | (Role::TabList, "Tab list"));
        // GTK 3 describes a slider by its value.
        let is_value = role == Role::Slider && name.trim().parse::<f64>().is_ok();
        self.name = match role {
            Role::Text => name,
            // It adds the shortcut.
            Role::MenuItem if toolkit == Toolkit::Chromium => {
                let end = [" Ctrl+", " Alt+", " Shift+"].iter().filter_map(|start| name.find(start)).min();
                name[..end.unwrap_or(name.len())].trim().to_owned()
            }
            // LibreOffice repeats the title here.
            _ if self.kind == Kind::ROOT_PANE => String::new(),
            // Its ref would not outlast a change in the figure.
            Role::Tab if toolkit == Toolkit::Chromium => name.split(" - Memory usage").take(1).collect(),
            _ if is_value || is_class && toolkit == Toolkit::Gtk4 => String::new(),
            _ => name.trim().to_owned(),
        };
    }

    pub fn has_text(&self, toolkit: Toolkit) -> bool {
        match self.role() {
            Role::Textbox | Role::Terminal => self.kind != Kind::PASSWORD,
            Role::SpinButton => true,
            Role::Combobox => self.bits.contains(Bits::EDITABLE),
            // Chromium has an object for each run of text; LibreOffice and Firefox do not.
            Role::Paragraph | Role::Heading | Role::Text => toolkit.is_atk() && self.name.is_empty(),
            _ => false,
        }
    }

    /// A month, an hour or the like, which has no text. A page's own spin button that has none counts too.
    pub fn is_date_part(&self, toolkit: Toolkit) -> bool {
        toolkit == Toolkit::Chromium && self.role() == Role::SpinButton && !self.bits.contains(Bits::EDITABLE)
    }

    pub fn lacks_label(&self) -> bool {
        use Role::*;
        let is_control = matches!(
            self.role(),
            Button | Checkbox | Combobox | Radio | Slider | SpinButton | Switch | Textbox
        );
        is_control && self.name.is_empty() && self.may_be_named()
    }

    pub fn into_node(self, parent: Option<usize>) -> Node {
        let (role, clips) = (self.role(), self.clips());
        let mut states = self.bits.states(self.kind, role);
        states.set(State::Offscreen, self.off_screen);

        Node {
            parent,
            name: self.name,
            value: self.value,
            value_length: (self.length > Node::VALUE_CHARS).then_some(self.length),
            range: self.range.0.zip(self.range.1).filter(|(least, most)| least < most && most - least < 1e12),
            states,
            bounds: self.bounds.filter(|bounds| !bounds.is_empty()),
            clips,
            ..Node::new(
                Handle::new(Target { object: self.object, cell: self.cell, setting: self.setting }),
                role,
            )
        }
    }
}

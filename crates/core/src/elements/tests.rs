//! Synthetic trees, shaped as real toolkits give them, and the lines that they should become.

use std::sync::Arc;

use deskhand_protocol::{Rect, Size, text};

use super::*;
use crate::image::Geometry;
use crate::platform::{Node, Surface, Tree};

fn surface(id: WindowId, kind: SurfaceKind, bounds: Rect) -> Surface {
    Surface {
        id,
        kind,
        program: Arc::default(),
        parent: None,
        title: String::new(),
        bounds,
        on_screen: true,
        shows_other_apps: false,
    }
}

fn window() -> Surface {
    surface(1, SurfaceKind::Window, Rect::new(0, 0, 400, 300))
}

/// A node a line, indented under its parent: `role|name|x y width height|value|states`. The whole
/// line, without its value and states, is its identity.
fn tree(outline: &str) -> Tree {
    let (mut nodes, mut above) = (Vec::<Node>::new(), Vec::<(usize, usize)>::new());
    for line in outline.lines().filter(|line| !line.trim().is_empty()) {
        let (indent, fields): (_, Vec<_>) =
            (line.len() - line.trim_start().len(), line.trim_start().split('|').collect());
        let field = |index: usize| fields.get(index).copied().unwrap_or_default();
        let role = *Role::ALL.iter().find(|role| role.as_str() == field(0)).expect("a role");
        let numbers: Vec<f64> =
            field(2).split_whitespace().map(|number| number.parse().expect("a number")).collect();
        above.retain(|(depth, _)| *depth < indent);
        let identity = if field(1).is_empty() {
            nodes.len().to_string()
        } else {
            format!("{}{}{}", field(0), field(1), field(2))
        };
        nodes.push(Node {
            parent: above.last().map(|(_, index)| *index),
            name: field(1).into(),
            bounds: (numbers.len() == 4).then(|| Rect::new(numbers[0], numbers[1], numbers[2], numbers[3])),
            value: Some(field(3).to_owned()).filter(|value| !value.is_empty()),
            states: State::ALL.iter().copied().filter(|state| field(4).contains(state.as_str())).collect(),
            clips: role == Role::Document,
            ..Node::new(Handle::new(identity), role)
        });
        above.push((indent, nodes.len() - 1));
    }
    Tree { nodes, ..Tree::default() }
}

fn elements(outline: &str) -> Elements {
    let mut elements = Elements::default();
    elements.add(tree(outline), &window(), &[&window()], &mut HashSet::new());
    elements
}

fn list(
    elements: &mut Elements,
    wanted: &Wanted,
    before: Option<&Elements>,
    refs: &mut Refs,
) -> list::Listing {
    let geometry = Geometry { display: 1, rect: window().bounds, size: Size { width: 400, height: 300 } };
    elements.list(wanted, None, &geometry, before, refs)
}

/// The lines without their refs, and without the window's own.
fn lines(outline: &str, wanted: &Wanted) -> Vec<String> {
    let listing = list(&mut elements(outline), wanted, None, &mut Refs::default());
    let line = |element: &Element| text::element(element).split_once(' ').expect("a ref").1.to_owned();
    listing.elements.iter().filter(|element| element.role != Role::Window).map(line).collect()
}

#[test]
fn controls_take_their_labels_and_come_in_reading_order() {
    let outline = "
        window|Form|0 0 400 300
         generic
          button||10 70 80 20
           generic
            img|icon|12 72 16 16
            text|Save|30 72 50 16
          textbox||100 40 90 20|Ada
          text|Name:|10 42 60 16
          tab|Page _1|10 10 80 20
           text|Page 1|12 12 60 16
          separator||0 100 400 1
          button||200 70 20 20";
    let expected = [r#"tab "Page 1""#, r#"textbox "Name:" ="Ada""#, r#"button "Save""#, "button @210,80"];
    assert_eq!(lines(outline, &Wanted::ON_SCREEN), expected);
}

#[test]
fn a_page_says_each_thing_once() {
    let outline = "
        window|Browser|0 0 400 300
         document|Page|0 0 400 300
          heading|News|0 0 400 20
           text|News|0 0 50 20
          paragraph||0 30 400 20
           text|Some |0 30 40 20
           text|bold|40 30 40 20
           text|, then a |80 30 40 20
           link|link|120 30 40 20
            text|link|120 30 40 20
          listitem||0 60 400 20
           text|• |0 60 10 20
           link|Home|10 60 40 20
          text||0 90 400 20
           text|Secret |0 90 50 20
           textbox|Secret|50 90 90 20|hunter2|password";
    let expected = [
        r#"document "Page""#,
        r#"heading "News""#,
        r#"text "Some bold, then a""#,
        r#"link "link""#,
        r#"link "Home""#,
        r#"textbox "Secret" password"#,
    ];
    assert_eq!(lines(outline, &Wanted::ON_SCREEN), expected);
}

const LONG: &str = "
    window|Browser|0 0 400 300
     document|Page|0 50 400 250
      button|Above|0 10 50 20
      button|Here|0 60 50 20
      textbox|Straße|0 900 50 20|far";

#[test]
fn what_is_on_screen_comes_first_and_a_query_reaches_the_rest() {
    assert_eq!(lines(LONG, &Wanted::ON_SCREEN), [r#"document "Page""#, r#"button "Here""#]);
    let few =
        list(&mut elements(LONG), &Wanted { limit: 3, ..Wanted::EVERYTHING }, None, &mut Refs::default());
    assert_eq!(few.elements.last().map(|element| element.name.as_str()), Some("Here"));
    assert!(few.truncated && few.notes[0].contains("2 more"));
    let query = Wanted { query: Some("STRASSE"), ..Wanted::ON_SCREEN };
    assert_eq!(lines(LONG, &query), [r#"textbox "Straße" ="far" offscreen"#]);
}

#[test]
fn a_receipt_lists_differences_and_keeps_refs() {
    let state = |rest: &str| elements(&format!("window|W|0 0 400 300\n button|Same|0 0 9 9\n{rest}"));
    let (mut refs, mut before) = (Refs::default(), state(" checkbox|Box|0 20 9 9\n button|Archive|0 40 9 9"));
    list(&mut before, &Wanted::ON_SCREEN, None, &mut refs);
    let mut after = state(" checkbox|Box|0 20 9 9||checked\n button|Delete all|0 40 9 9");
    let changes = list(&mut after, &Wanted::ON_SCREEN, Some(&before), &mut refs).changes.expect("changes");
    assert_eq!([changes.changed, changes.added, changes.removed], [["e3"], ["e5"], ["e4"]]);
    assert!(after.by_ref("e2").is_some() && after.by_ref("e4").is_none());
}

#[test]
fn refs_from_a_query_outlive_the_next_receipt() {
    let (mut refs, mut before) = (Refs::default(), elements(LONG));
    list(&mut before, &Wanted { query: Some("far"), ..Wanted::ON_SCREEN }, None, &mut refs);
    let mut after = elements(LONG.rsplit_once('\n').expect("lines").0);
    let changes = list(&mut after, &Wanted::ON_SCREEN, Some(&before), &mut refs).changes;
    assert_eq!(changes, Some(Default::default()));
    assert_eq!(after.by_ref("e1").map(|entry| entry.node.name.as_str()), Some("Straße"));
}

#[test]
fn a_menu_item_shows_in_its_popup_beyond_the_window() {
    let popup = surface(2, SurfaceKind::Popup, Rect::new(350, 20, 200, 400));
    let outline = "window|W|0 0 400 300\n menuitem|Help|350 0 40 20\n  menuitem|About|350 380 200 20";
    let mut elements = Elements::default();
    elements.add(tree(outline), &window(), &[&popup, &window()], &mut HashSet::new());
    let shown: Vec<_> = elements.entries.iter().map(|entry| (entry.shown_in, entry.is_visible())).collect();
    assert_eq!(shown, [(1, true), (1, true), (2, true)]);
}

#[test]
fn a_default_listing_is_bounded_in_bytes_even_in_a_tree_of_any_depth() {
    let node = |index: usize| Node {
        parent: index.checked_sub(1),
        name: format!("{index}{}", "語".repeat(200)),
        bounds: Some(Rect::new(0, 0, 9, 9)),
        ..Node::new(Handle::new(index), Role::Button)
    };
    let mut elements = Elements::default();
    let tree = Tree { nodes: (0..20_000).map(node).collect(), ..Tree::default() };
    elements.add(tree, &window(), &[], &mut HashSet::new());
    let listing = list(&mut elements, &Wanted::ON_SCREEN, None, &mut Refs::default());
    let bytes: usize = listing.elements.iter().map(|element| text::element(element).len()).sum();
    assert!(listing.truncated && (10_000..16_000).contains(&bytes), "{bytes}");
}

#[test]
fn a_sentence_is_one_text_whatever_its_styles() {
    let outline = "
        window|Browser|0 0 400 300
         document|Page|0 0 400 300
          generic
           text|Plain |0 0 40 20
           text||40 0 40 20
            text|strong|40 0 40 20
           text|, then more|80 0 40 20
           text|Apart|200 0 40 20";
    assert_eq!(
        lines(outline, &Wanted::ON_SCREEN)[1..],
        [r#"text "Plain strong, then more""#, r#"text "Apart""#]
    );
}

#[test]
fn a_nameless_box_in_a_page_takes_the_words_after_it_unless_words_come_before() {
    let page = |rest: &str| {
        lines(&format!("window|W|0 0 400 300\n document|P|0 0 400 300\n{rest}"), &Wanted::ON_SCREEN)
    };
    let after = "  checkbox||0 0 9 20\n  text|Tea|10 0 40 20\n  checkbox||60 0 9 20\n  text|Milk|70 0 40 20";
    assert_eq!(page(after)[1..], [r#"checkbox "Tea""#, r#"checkbox "Milk""#]);
    let before = "  text|Tea|0 0 40 20\n  checkbox||40 0 10 20\n  text|Milk|60 0 40 20";
    assert_eq!(page(before)[1..], [r#"text "Tea""#, "checkbox @45,10", r#"text "Milk""#]);
}

#[test]
fn what_merely_reacts_to_clicks_is_a_button_unless_it_is_a_pane() {
    let mut tree = tree(
        "window|W|0 0 400 300
          document|Page|0 0 400 300
           button||0 0 400 200
            button||0 0 20 20
            button||0 30 60 20
             text|Save|0 30 60 20",
    );
    for node in tree.nodes.iter_mut().filter(|node| node.role == Role::Button) {
        (node.role_is_guessed, node.hint) = (true, "#hint".into());
    }
    let mut elements = Elements::default();
    elements.add(tree, &window(), &[&window()], &mut HashSet::new());
    assert_eq!(Vec::from_iter(elements.entries[2..].iter().map(|entry| &entry.node.name)), ["#hint", "Save"]);
}

#[test]
fn a_search_that_was_cut_short_does_not_say_that_nothing_matches() {
    let wanted = Wanted { query: Some("absent"), ..Wanted::ON_SCREEN };
    let notes = |cut_short| {
        list(&mut Elements { cut_short, ..elements(LONG) }, &wanted, None, &mut Refs::default()).notes
    };
    assert_eq!(notes(false), ["No element matches the query."]);
    assert!(matches!(&notes(true)[..], [only] if only.contains("cut short")));
}

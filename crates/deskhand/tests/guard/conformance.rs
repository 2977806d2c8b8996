//! The conformance suite, on a private X11 desktop.

deskhand_conformance::conformance_tests!(deskhand_testkit::Desktop::start(crate::stage::BINARY));

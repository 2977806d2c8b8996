//! A web server on the loopback address, which serves one page and collects that page's reports.

use std::sync::Arc;

use parking_lot::Mutex;
use tiny_http::{Header, Request, Response, Server};

use crate::reports::Reports;

/// It serves the page at `/`, and at `/report.js` a script with the function `report(line)`. `/version` counts
/// the calls of [`Site::publish`], so that a page can tell when to reload.
pub struct Site {
    server: Arc<Server>,
    page: Arc<Mutex<Page>>,
}

#[derive(Default)]
struct Page {
    html: String,
    version: usize,
}

impl Site {
    pub fn start(html: &str, reports: &Reports) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").expect("a free port"));
        let site = Self { server: server.clone(), page: Arc::default() };
        site.publish(html);
        let (page, reports) = (site.page.clone(), reports.clone());
        std::thread::spawn(move || {
            server.incoming_requests().for_each(|request| answer(request, &page, &reports));
        });
        site
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.server.server_addr())
    }

    /// Replaces the page, and returns its version. `$VERSION` in the page stands for that number.
    pub fn publish(&self, html: &str) -> usize {
        let mut page = self.page.lock();
        page.version += 1;
        page.html = html.replace("$VERSION", &page.version.to_string());
        page.version
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn answer(mut request: Request, page: &Mutex<Page>, reports: &Reports) {
    let (kind, body) = match request.url() {
        "/" => ("text/html", page.lock().html.clone()),
        "/report.js" => ("text/javascript", include_str!("report.js").to_owned()),
        "/version" => ("text/plain", page.lock().version.to_string()),
        _ => {
            let body = std::io::read_to_string(request.as_reader()).unwrap_or_default();
            body.lines().for_each(|line| reports.add(line));
            ("text/plain", String::new())
        }
    };
    let header = |name: &str, value: &str| Header::from_bytes(name, value).expect("an ASCII header");
    let response = Response::from_string(body)
        .with_header(header("Content-Type", kind))
        .with_header(header("Cache-Control", "no-store"));
    // A browser that is reloading or ending hangs up, which is no fault.
    let _ = request.respond(response);
}

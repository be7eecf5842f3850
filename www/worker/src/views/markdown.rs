//! A scenario's prose. It may come from a stranger's link, so it gets no markup or script through.

use maud::{Markup, PreEscaped};
use pulldown_cmark::{Event, Parser, Tag, TagEnd, html};

pub(crate) fn render(text: &str) -> Markup {
    let mut in_dropped_link = false;
    let events = Parser::new(text).filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
        Event::Start(Tag::Link { ref dest_url, .. }) => {
            in_dropped_link = !dest_url.starts_with("https://");
            (!in_dropped_link).then_some(event)
        }
        Event::End(TagEnd::Link) if in_dropped_link => None,
        event => Some(event),
    });
    let mut markup = String::new();
    html::push_html(&mut markup, events);
    PreEscaped(markup)
}

#[cfg(test)]
mod tests {
    use super::render;

    #[test]
    fn markup_images_and_script_links_stay_text() {
        let html = render("<b onclick=x>a</b> [b](javascript:x) ![c](https://example.org/c.png)").0;
        assert_eq!(html, "<p>&lt;b onclick=x&gt;a&lt;/b&gt; b c</p>\n");
    }

    #[test]
    fn code_and_https_links_are_kept() {
        let html = render("`ls` [a](https://example.org/)").0;
        assert_eq!(html, "<p><code>ls</code> <a href=\"https://example.org/\">a</a></p>\n");
    }
}

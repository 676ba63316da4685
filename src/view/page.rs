//! Puts data into the page, which `scripts/page build` makes of web/.

const TEMPLATE: &str = include_str!("../../web/dist/page.html");

pub fn html(data: &serde_json::Value) -> String {
    // In JSON, `<` occurs only inside strings, and without it no name can end the script element.
    TEMPLATE.replacen("{{data}}", &data.to_string().replace('<', "\\u003c"), 1)
}

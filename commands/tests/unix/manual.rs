//! The manual's table of options agrees with the tools.

const MANUAL: &str = include_str!("../../../docs/unix-tools.md");

#[test]
fn the_table_lists_each_tools_options() {
    let (_, table) = MANUAL.split_once("| tool | options |\n|---|---|\n").unwrap();
    let mut harness = crate::bare();
    for row in table.lines().take_while(|line| !line.is_empty()) {
        let cells: Vec<_> = row.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect();
        let tool = cells[1].split('`').next().unwrap();
        let help = harness.run(&format!("{tool} --help")).stdout;
        let synopses = help.split_once("Options:\n").unwrap().1.lines();
        let names = synopses.filter_map(|line| line.trim().split([' ', ',', '[']).next());
        let names: Vec<_> = names.filter(|name| *name != "--help").collect();
        assert_eq!(cells[2], names.join(" "), "{tool}");
    }
}

#[test]
fn the_table_has_every_tool() {
    let help = crate::bare().run("help").stdout;
    let (_, listed) = help.split_once("Text and files:\n").unwrap();
    let rows = MANUAL.lines().filter_map(|row| row.split('|').nth(1)).collect::<String>();
    let tools = listed.split("\n\n").next().unwrap().split_whitespace();
    assert_eq!(Vec::from_iter(tools.filter(|tool| !rows.contains(&format!("`{tool}`")))), [""; 0]);
}

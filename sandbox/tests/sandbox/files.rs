//! The editor, and files that are dropped in.

use std::time::Duration;

use kdrill::{Error, FileInfo, OpenFile, Sandbox};

use crate::driver::{User, assert_has};

#[test]
fn the_editor_holds_the_command_and_its_save_is_journaled() {
    let mut user = User::on("bare");
    user.keys("echo old > /tmp/f; vi /tmp/f && cat /tmp/f\r");
    let file = OpenFile { host: "admin".into(), path: "/tmp/f".into(), text: "old\n".into() };
    assert_eq!(user.editing(), Some(file));
    user.finish_edit(Some("new\n")).unwrap();
    assert_has(&user.wait(Duration::ZERO), "new\n");
    assert_eq!(user.finish_edit(None), Err(Error::NotEditing));
    assert_eq!(
        Sandbox::open(&user.save()).unwrap().read_file("admin", "/tmp/f").unwrap(),
        b"new\n"
    );
}

#[test]
fn an_editor_closed_without_saving_creates_nothing() {
    let mut user = User::on("bare");
    user.keys("nano plan.json\r");
    user.finish_edit(None).unwrap();
    user.wait(Duration::ZERO);
    assert!(user.files().is_empty());
    assert_has(&user.enter("edit /no/such/file"), "No such file or directory");
    assert_has(&user.enter("edit /tmp"), "Is a directory");
}

#[test]
fn a_dropped_file_lands_at_the_prompt_and_can_be_undone() {
    let mut user = User::on("bare");
    user.enter("ssh broker-2");
    let path = "/var/lib/kafka/data/a b.bin";
    assert_eq!(user.drop_file("../a b.bin", b"\xff\0").unwrap(), format!("broker-2:{path}"));
    assert_eq!(user.files(), [FileInfo { host: "broker-2".into(), path: path.into(), size: 2 }]);
    assert_eq!(
        Sandbox::open(&user.save()).unwrap().read_file("broker-2", path).unwrap(),
        b"\xff\0"
    );
    user.undo();
    assert!(user.files().is_empty());
}

#[test]
fn a_file_too_large_for_the_journal_changes_nothing() {
    let mut user = User::on("bare");
    let before = user.save();
    assert!(matches!(user.drop_file("big", &vec![0; 33_000_000]), Err(Error::JournalFull(_))));
    assert_eq!(user.save(), before);
}

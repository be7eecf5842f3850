#![no_main]

kdrill_fuzz::fuzz!(awk);

// The main thread's Rust, as a bundle of its own.

export { default as init, start } from "../build/window.js";

// The least that a page with a terminal can be: the yardstick for the time to a prompt.

import { Terminal } from "@xterm/xterm";
import { FitAddon } from "@xterm/addon-fit";

const terminal = new Terminal();
const fit = new FitAddon();
terminal.loadAddon(fit);
terminal.open(document.body);
fit.fit();
terminal.write("$ ");

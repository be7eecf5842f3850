// A window of Firefox or of WebKit, each with a new profile, and the little that the tests do in it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { type Browser, expect, firefox, webkit } from "@playwright/test";
import { launch } from "puppeteer-core";
import { Builder, By, Key, until } from "selenium-webdriver";

const SIZE = { width: 1440, height: 900 };
const PATIENCE = 60_000;

export interface BrowserWindow {
  open(address: string): Promise<unknown>;
  reload(): Promise<unknown>;
  /** Presses the keys of `text`, wherever the focus is. A newline is Enter. */
  type(text: string): Promise<void>;
  click(xpath: string): Promise<void>;
  evaluate(expression: string): Promise<unknown>;
  close(): Promise<void>;
}

/** `$FIREFOX` is an ordinary Firefox, driven over WebDriver BiDi. Without it, Playwright's own runs. */
export async function openFirefox(): Promise<BrowserWindow> {
  const program = process.env.FIREFOX;
  return program ? throughPuppeteer(program) : throughPlaywright(await firefox.launch());
}

/** `$WEBKIT_DRIVER` is WebKitGTK's WebDriver server. Without it, Playwright's own WebKit runs. */
export async function openWebKit(): Promise<BrowserWindow> {
  const driver = process.env.WEBKIT_DRIVER;
  return driver ? throughWebDriver(driver) : throughPlaywright(await webkit.launch());
}

async function throughPlaywright(browser: Browser): Promise<BrowserWindow> {
  const page = await browser.newPage({ viewport: SIZE });
  return {
    open: (address) => page.goto(address),
    reload: () => page.reload(),
    type: (text) => page.keyboard.type(text),
    click: (xpath) => page.locator(`xpath=${xpath}`).click({ timeout: PATIENCE }),
    evaluate: (expression) => page.evaluate(expression),
    close: () => browser.close(),
  };
}

async function throughPuppeteer(executablePath: string): Promise<BrowserWindow> {
  // The site is at an IP address, and with no names to look up Firefox cannot call home.
  const extraPrefsFirefox = { "network.dns.disabled": true, "network.connectivity-service.enabled": false };
  const browser = await launch({ browser: "firefox", executablePath, extraPrefsFirefox, defaultViewport: SIZE, timeout: PATIENCE });
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE);
  return {
    open: (address) => page.goto(address),
    reload: () => page.reload(),
    type: (text) => page.keyboard.type(text),
    click: (xpath) => page.locator(`xpath/${xpath}`).click(),
    evaluate: (expression) => page.evaluate(expression),
    close: () => browser.close(),
  };
}

async function throughWebDriver(program: string): Promise<BrowserWindow> {
  // WebKitGTK has no headless mode. Xvfb prints the number of the display that it took.
  const screen = spawn("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1600x1000x24"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [display] = (await once(screen.stdout, "data")) as [Buffer];
  const env = { ...process.env, DISPLAY: `:${display.toString().trim()}`, GDK_BACKEND: "x11" };
  const port = await freePort();
  const service = spawn(program, ["--host=127.0.0.1", `--port=${port}`], { env, stdio: "ignore" });
  const stop = () => [service, screen].map((child) => child.kill());
  // A test that times out never closes its window.
  process.once("exit", stop);

  const server = `http://127.0.0.1:${port}`;
  await expect(() => fetch(`${server}/status`)).toPass({ timeout: PATIENCE });
  const driver = await new Builder().usingServer(server).withCapabilities({ browserName: "MiniBrowser" }).build();
  await driver.manage().window().setRect(SIZE);
  return {
    open: (address) => driver.get(address),
    reload: () => driver.navigate().refresh(),
    type: (text) => driver.switchTo().activeElement().sendKeys(text.replaceAll("\n", Key.RETURN)),
    click: (xpath) => driver.wait(until.elementLocated(By.xpath(xpath)), PATIENCE).click(),
    evaluate: (expression) => driver.executeScript(`return ${expression}`),
    close: () => driver.quit().finally(stop),
  };
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

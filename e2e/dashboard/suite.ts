import { afterAll, expect, test } from '@jest/globals';
import type { Browser, Locator, Page } from 'playwright-core';
import type { World } from '../support';
import { findChromium, launchBrowser, NO_CHROMIUM, openDashboard } from './browser';

const isSkipped = !findChromium() && !process.env.CI;
if (isSkipped) process.stderr.write(`\nSKIPPING THE DASHBOARD'S TESTS. ${NO_CHROMIUM}\n\n`);

export const browserTest = isSkipped ? test.skip : test;

let browser: Browser | undefined;
afterAll(() => browser?.close());

/** Makes a story's body, which is given a signed-in page and fails on any error in it. */
export const inBrowser =
  <More extends unknown[]>(play: (page: Page, world: World, ...more: More) => Promise<void>) =>
  async (world: World, ...more: More): Promise<void> => {
    browser ??= await launchBrowser();
    const { page, problems } = await openDashboard(browser, world);
    try {
      await play(page, world, ...more);
      expect(problems).toEqual([]);
    } catch (error) {
      process.stderr.write(`The page:\n${(await page.locator('body').ariaSnapshot()).slice(0, 6_000)}\n`);
      throw error;
    } finally {
      await page.context().close();
    }
  };

export const region = (page: Page, name: string): Locator => page.getByRole('region', { name, exact: true });
export const button = (scope: Page | Locator, name: string): Locator =>
  scope.getByRole('button', { name, exact: true });
export const shows = (scope: Page | Locator, text: string | RegExp): Promise<void> =>
  scope.getByText(text).first().waitFor();

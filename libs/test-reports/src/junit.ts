import { stripVTControlCharacters } from 'node:util';
import { LIMITS } from '@landq/contracts';
import sax, { type Tag } from 'sax';
import { addTestCase, type TestCase, type TestReport } from './report';

const MAX_MESSAGE_LENGTH = 2_000;
const MAX_DEPTH = 100;
const FAILURES = ['failure', 'error'];
/** Surefire's records of the failed attempts of a test that passed in the end. Gradle and nextest write them too. */
const FLAKES = ['flakyFailure', 'flakyError'];
/** The further attempts of a test that never passed. */
const RERUNS = ['rerunFailure', 'rerunError'];

// The parser hands over longer text in pieces, and refuses a longer attribute.
Object.assign(sax, { MAX_BUFFER_LENGTH: 1024 * 1024 });

/** Cuts the middle out of a long text. Most runners name the error first, but a Python traceback names it last. */
function bothEnds(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = length / 2 - 2;
  return `${text.slice(0, half).replace(/\n[^\n]*$/, '')}\n…\n${text.slice(-half).replace(/^[^\n]*\n(?=.)/, '')}`;
}

/** Its message completes a sentence that begins with the report's name. */
class BadReport extends Error {}

/** Surefire and pytest spell out the escape that begins a colour code, since XML forbids it. */
const SPELT_ESCAPE = /(?:&amp#27;|&#27;|#x1B)(?=\[)/g;

const plain = (text: string): string =>
  stripVTControlCharacters(text.replace(SPELT_ESCAPE, '\x1b'))
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]/gu, '')
    .trim();

/** Runners write references that XML forbids, such as `&#27;`, `&#0;` and the halves of a surrogate pair. */
const ENTITIES = new Proxy<Record<string, string>>(
  { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" },
  {
    get(named, entity: string): string | undefined {
      if (!/^#(\d+|x[\da-f]+)$/i.test(entity))
        return Object.hasOwn(named, entity) ? named[entity] : undefined;
      const code = Number(entity.replace('#', '0'));
      return code > 0x10ffff ? '\ufffd' : String.fromCodePoint(code);
    },
  },
);

interface Suite {
  name: string;
  file?: string;
  /** The failures and errors that its attributes announce, less those that have been found. */
  unlisted: number;
}

/** Turns the events of one JUnit file into test cases. */
class JunitHandler {
  hasRoot = false;
  private depth = 0;
  private readonly suites: Suite[] = [];
  private testCase?: TestCase;
  /** The failure that is open: its `message` attribute, and its text so far. */
  private failure?: { summary: string; text: string };

  constructor(private readonly report: TestReport) {}

  open({ name, attributes }: Tag): void {
    const isSuite = name === 'testsuite' || name === 'testsuites';
    if (this.depth === 0 && !isSuite)
      throw new BadReport(`is not JUnit XML: it begins with <${name.slice(0, 50)}>`);
    if (++this.depth > MAX_DEPTH)
      throw new BadReport(`is nested deeper than the limit of ${MAX_DEPTH} levels`);
    this.hasRoot = true;

    if (isSuite) {
      const unlisted = (Number(attributes.failures) || 0) + (Number(attributes.errors) || 0);
      this.suites.push({ name: attributes.name ?? '', file: attributes.file, unlisted });
    } else if (name === 'testcase') this.openTestCase(attributes);
    else if ([FAILURES, FLAKES, RERUNS].some((names) => names.includes(name)))
      this.openFailure(name, attributes);
    // Node's runner lets a test that is marked "todo" fail.
    else if (
      name === 'skipped' &&
      this.testCase &&
      (this.testCase.outcome === 'passed' || attributes.type === 'todo')
    )
      this.testCase.outcome = 'skipped';
  }

  text(text: string): void {
    if (this.failure) this.failure.text = bothEnds(this.failure.text + text, 2 * MAX_MESSAGE_LENGTH);
  }

  close(name: string): void {
    this.depth--;
    const { testCase, failure } = this;
    if ((FAILURES.includes(name) || FLAKES.includes(name)) && testCase && failure) {
      const [summary, text] = [plain(failure.summary), plain(failure.text)];
      const message =
        text.split('\n')[0]?.includes(summary) || text.startsWith(summary) ? text : `${summary}\n${text}`;
      testCase.message ||= bothEnds(message.trim(), MAX_MESSAGE_LENGTH);
      this.failure = undefined;
    } else if (name === 'testcase' && testCase) {
      addTestCase(this.report, testCase);
      this.testCase = undefined;
    } else if (name === 'testsuite' || name === 'testsuites') {
      const { unlisted = 0 } = this.suites.pop() ?? {};
      if (unlisted > 0) this.report.problem ??= 'a suite counts more failures than it lists';
    }
  }

  private openTestCase({ classname = '', name = '', file, status = '' }: Tag['attributes']): void {
    if (this.report.tests >= LIMITS.reportedTests)
      throw new BadReport(
        `takes the reports past the limit of ${LIMITS.reportedTests.toLocaleString('en')} tests`,
      );
    const suite = this.suites.at(-1);
    const outcome = /^(notrun|disabled|skipped)$/.test(status) ? 'skipped' : 'passed';
    this.testCase = {
      suite: suite?.name ?? '',
      classname,
      name,
      file: file ?? suite?.file,
      message: '',
      outcome,
    };
  }

  private openFailure(name: string, { message = '' }: Tag['attributes']): void {
    for (const suite of this.suites) suite.unlisted--;
    const { testCase } = this;
    if (RERUNS.includes(name)) return;
    if (!testCase) return void (this.report.problem ??= 'a suite failed outside its tests');
    if (testCase.outcome === 'passed' || testCase.outcome === 'retried')
      testCase.outcome = FLAKES.includes(name) ? 'retried' : 'failed';
    this.failure = { summary: message.slice(0, MAX_MESSAGE_LENGTH), text: '' };
  }
}

async function parse(report: TestReport, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  const handler = new JunitHandler(report);
  const parser = sax.parser(true);
  parser.ENTITIES = ENTITIES;
  let atEnd = false;
  parser.onopentag = (tag) => handler.open(tag as Tag);
  parser.onclosetag = (name) => handler.close(name);
  parser.ontext = parser.oncdata = (text) => handler.text(text);
  parser.onerror = ({ message }) => {
    if (atEnd) throw new BadReport('is cut short');
    throw new BadReport(
      `is not well-formed XML in UTF-8, at line ${parser.line + 1}: ${message.split('\n')[0]?.replace(/\.$/, '')}`,
    );
  };

  const decoder = new TextDecoder();
  for await (const chunk of chunks) {
    report.bytes += chunk.length;
    if (report.bytes > LIMITS.reportBytes) throw new BadReport('takes the reports past the limit of 100 MiB');
    parser.write(decoder.decode(chunk, { stream: true }));
  }
  atEnd = true;
  parser.close();
  if (!handler.hasRoot) throw new BadReport('is empty');
}

/** Adds one JUnit file to `report`. If the file is broken, that becomes the report's problem, and is also returned. */
export async function readJunit(
  report: TestReport,
  chunks: AsyncIterable<Uint8Array>,
  fileName: string,
): Promise<string | undefined> {
  report.files++;
  try {
    await parse(report, chunks);
    return undefined;
  } catch (error) {
    if (!(error instanceof BadReport)) throw error;
    const problem = `${fileName} ${error.message}`;
    report.problem ??= problem;
    return problem;
  }
}

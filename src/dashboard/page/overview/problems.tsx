import type { VNode } from 'preact';
import type { Data } from '../client.js';
import { counted, fromNow } from '../format.js';
import { Card } from '../parts/frame.js';
import { Icon, type IconName } from '../parts/icon.js';
import type { Tone } from '../parts/marks.js';
import { Age, Notice, Skeleton } from '../parts/states.js';
import { Steady } from '../parts/steady.js';
import { href } from '../route.js';
import { useCounts } from '../session.js';

const MOST_OF_A_KIND = 3;
const LONGEST_ERROR = 200;

interface Problem {
  tone: Tone;
  icon: IconName;
  title: string;
  detail: string;
  link?: [label: string, to: string];
}

/** All is called well only once everything has been looked at. */
export function Problems({ overview }: { overview: Data<'overview'> }): VNode {
  const readings = Object.values(overview);
  const errors = [...new Set(readings.flatMap(({ error }) => error ?? []))];
  const paused = useCounts().value?.queues.filter((queue) => queue.paused) ?? [];
  const problems = problemsOf(overview).concat(
    paused.map(({ name, waiting }) => ({
      tone: 'warn',
      icon: 'pause',
      title: `The queue ${name} is paused`,
      detail: `${counted(waiting, 'job')} waiting.`,
    })),
  );
  problems.unshift(
    ...errors.map(
      (detail): Problem => ({
        tone: 'bad',
        icon: 'alert',
        title: 'Some of this page could not be read, and may be out of date',
        detail,
      }),
    ),
  );
  if (problems.length === 0) {
    if (readings.some(({ value }) => value === undefined)) return <Skeleton />;
    return (
      <Notice tone="good">
        <strong>All is well.</strong> No alert is firing, no breaker is open, and no job that failed in the
        last hour awaits you.
      </Notice>
    );
  }
  return (
    <Card title="Needs attention" note={<Age of={overview.failures} />}>
      <Steady value={problems}>
        {(steady) => (
          <ul class="problems">
            {steady.map(({ tone, icon, title, detail, link }, index) => (
              <li key={index} class={tone}>
                <Icon name={icon} />
                <div>
                  <strong>{title}.</strong> <span class="muted">{detail}</span>
                </div>
                {link && (
                  <a class="button" href={link[1]}>
                    {link[0]}
                  </a>
                )}
              </li>
            ))}
          </ul>
        )}
      </Steady>
    </Card>
  );
}

function problemsOf({ alerts, limits, failures, findings }: Data<'overview'>): Problem[] {
  const breakers = limits.value?.limits.filter(({ kind, isFull }) => kind === 'breaker' && isFull) ?? [];
  const groups = failures.value?.groups ?? [];
  const more = (count: number, noun: string, page: string): Problem[] =>
    count > MOST_OF_A_KIND
      ? [
          {
            tone: 'calm',
            icon: 'info',
            title: `And ${counted(count - MOST_OF_A_KIND, noun)}`,
            detail: '',
            link: ['See all', href(page)],
          },
        ]
      : [];
  return [
    ...(alerts.value ?? []).map(
      ({ kind, queue, message, since }): Problem => ({
        tone: 'bad',
        icon: 'tail',
        title: `Alert on ${queue}`,
        detail: `${message} Fired ${fromNow(since)}.`,
        link:
          kind === 'failures' || kind === 'deadLetters'
            ? ['See failures', href('failed', { queue })]
            : ['See jobs', href('jobs', { queue, state: 'waiting' })],
      }),
    ),
    ...breakers.slice(0, MOST_OF_A_KIND).map(
      ({ name, key, waiting, opensAt }): Problem => ({
        tone: 'bad',
        icon: 'limits',
        title: `The breaker of ${name}${key ? ` (${key})` : ''} is open`,
        detail: `${counted(waiting, 'job')} held back.${opensAt ? ` It lets one try ${fromNow(opensAt)}.` : ''}`,
        link: ['See limits', href('limits')],
      }),
    ),
    ...more(breakers.length, 'more open breaker', 'limits'),
    ...groups.slice(0, MOST_OF_A_KIND).map(
      ({ key, name, count, error }): Problem => ({
        tone: 'bad',
        icon: 'alert',
        title: `${failures.value?.truncated ? 'At least ' : ''}${counted(count, `${name} job`)} failed in the last hour`,
        detail: error.slice(0, LONGEST_ERROR),
        link: ['Review', href('failed', { group: key })],
      }),
    ),
    ...more(groups.length + (failures.value?.moreGroups ?? 0), 'more error', 'failed'),
    ...(findings.value ?? []).map(
      ({ message }): Problem => ({
        tone: 'warn',
        icon: 'info',
        title: 'The doctor has a finding',
        detail: message,
      }),
    ),
  ];
}

/** A thinking config as one Gemini model takes it. Some think within a budget, and later ones at a level. */

import type { ThinkingConfig, ThinkingLevel } from '@google/genai';
import type { Json } from '../../../base/json/json.ts';
import { lowerName } from '../../../base/lower-name.ts';
import type { Target } from '../../adapter.ts';
import { budgetOfEffort, type Effort, isEffort, nearestEffort } from '../../chat/effort.ts';
import { camelCase, predatesGemini3 } from '../format-types.ts';

type Amount = Pick<ThinkingConfig, 'thinkingBudget'> & { thinkingLevel?: `${ThinkingLevel}` };

const USUAL_LEVELS: readonly Effort[] = ['minimal', 'low', 'medium', 'high'];

export function amountOf(asked: Effort, target: Target): Amount {
  const { thinking, efforts } = target.profile ?? {};
  const effort = efforts ? (nearestEffort(asked, efforts) ?? asked) : asked;
  if (effort === 'none') return { thinkingBudget: 0 };
  if (thinking ? thinking === 'budget' : predatesGemini3(target))
    return { thinkingBudget: withinRange(budgetOfEffort('gemini', effort), target) };
  return { thinkingLevel: nearestEffort(effort, efforts ?? USUAL_LEVELS)?.toUpperCase() as `${ThinkingLevel}` };
}

/** A negative budget leaves the amount to the model. */
function withinRange(budget: number, { profile = {} }: Target): number {
  const [least, most] = profile.thinking_budget ?? [0, Infinity];
  const maySkip = profile.efforts?.includes('none') ?? true;
  return budget < 0 || (budget === 0 && maySkip) ? budget : Math.min(most, Math.max(least, budget));
}

/** For a Gemini client's own config. It is returned as it came unless the model is known to refuse it. */
export function fitOwnThinking(config: Json, target: Target): unknown {
  const { thinking, efforts } = target.profile ?? {};
  if (efforts?.length === 0) return undefined;
  const members = new Map([...config.members()].map(([name, value]) => [camelCase(name), value]));
  const level = lowerName(members.get('thinkingLevel')?.string());
  const budget = members.get('thinkingBudget')?.number();
  let amount: Amount | undefined;
  if (isEffort(level) && (thinking === 'budget' || efforts?.includes(level) === false))
    amount = amountOf(level, target);
  else if (budget === 0 && thinking === 'level' && !efforts?.includes('minimal')) amount = amountOf('none', target);
  else if (budget !== undefined && thinking === 'budget' && withinRange(budget, target) !== budget)
    amount = { thinkingBudget: withinRange(budget, target) };
  if (!amount) return config;
  return { ...Object.fromEntries(members), thinkingLevel: undefined, thinkingBudget: undefined, ...amount };
}

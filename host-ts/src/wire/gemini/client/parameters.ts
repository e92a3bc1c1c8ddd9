/** Gemini's tools and generation settings as parameters. */

import type { Json } from '../../../base/json/json.ts';
import { toJson } from '../../../base/json/write.ts';
import { lowerName } from '../../../base/lower-name.ts';
import { effortOfBudget } from '../../chat/effort.ts';
import type { Loss } from '../../chat/native-request.ts';
import { lossAt } from './left-out.ts';
import type { LenientFields } from './lenient-fields.ts';
import { jsonSchemaOf, withLowerCaseTypes } from './schema.ts';

const NUMBERS = Object.entries({
  temperature: 'temperature',
  topP: 'top_p',
  topK: 'top_k',
  candidateCount: 'n',
  maxOutputTokens: 'max_tokens',
  presencePenalty: 'presence_penalty',
  frequencyPenalty: 'frequency_penalty',
  seed: 'seed',
});
const LENIENT_THRESHOLDS = new Set([undefined, 'off', 'block_none', 'harm_block_threshold_unspecified']);

/** A schema in either of the two members that may hold it. */
function takeSchema(holder: LenientFields, dialect: string, plain: string): unknown {
  const schema = holder.takeObjectIfGiven(dialect);
  const given = holder.take(plain);
  return given ? withLowerCaseTypes(given, holder.at(plain)) : schema && jsonSchemaOf(schema);
}

export class ParametersReader {
  readonly params = new Map<string, Json>();
  readonly losses: Loss[] = [];
  thinks = false;
  includeThoughts = false;

  constructor(body: LenientFields) {
    this.set('metadata', body.take('metadata'));
    this.readTools(body);
    this.readGeneration(body.takeObject('generationConfig'));
    const filters = body.takeObjects('safetySettings');
    if (filters.some((filter) => !LENIENT_THRESHOLDS.has(lowerName(filter.takeString('threshold')))))
      this.lose(['safetySettings']);
  }

  private set(name: string, value: unknown): void {
    if (value !== undefined) this.params.set(name, toJson(value));
  }

  private lose([place]: string[], param?: string): void {
    if (place) this.losses.push(lossAt(place, param ? this.params.get(param) : undefined));
  }

  /** An enum's value in lower case. One that we do not know is left for Gemini to judge. */
  private takeLabel(holder: LenientFields, name: string, known: string[]): string | undefined {
    const label = lowerName(holder.takeString(name));
    if (label === undefined || known.includes(label)) return label;
    if (!label.endsWith('_unspecified')) this.lose([holder.at(name)]);
    return undefined;
  }

  private readGeneration(config: LenientFields): void {
    for (const [member, name] of NUMBERS) this.set(name, config.take(member, 'number'));
    const stop = config.takeList('stopSequences');
    if (stop.length > 0) this.set('stop', stop);
    this.readFormat(config);

    const thinking = config.takeObject('thinkingConfig');
    this.includeThoughts = thinking.take('includeThoughts', 'boolean')?.boolean() ?? false;
    const level = this.takeLabel(thinking, 'thinkingLevel', ['minimal', 'low', 'medium', 'high']);
    const budget = thinking.take('thinkingBudget', 'number')?.number();
    this.thinks = Boolean(level ?? budget ?? this.includeThoughts);
    this.set(
      'reasoning_effort',
      level ?? effortOfBudget('gemini', budget === undefined || budget < 0 ? undefined : budget),
    );

    if (config.takeList('responseModalities').some((modality) => lowerName(modality.string()) !== 'text'))
      this.lose([config.at('responseModalities')]);
    if (config.take('responseLogprobs', 'boolean')?.boolean()) this.lose([config.at('responseLogprobs')]);
    this.lose([...thinking.beyond(), ...config.beyond(['mediaResolution'])]);
  }

  private readFormat(config: LenientFields): void {
    const mediaType = config.takeString('responseMimeType') ?? 'text/plain';
    const schema = takeSchema(config, 'responseSchema', 'responseJsonSchema');
    if (mediaType === 'application/json') {
      const format = schema ? { type: 'json_schema', json_schema: { name: 'response', schema } } : undefined;
      this.set('response_format', format ?? { type: 'json_object' });
    } else if (schema || mediaType !== 'text/plain') {
      this.set('response_format', { type: 'text' });
      this.lose([config.at('responseMimeType')], 'response_format');
    }
  }

  private readTools(body: LenientFields): void {
    const toolConfig = body.takeObject('toolConfig');
    const calling = toolConfig.takeObject('functionCallingConfig');
    const mode = this.takeLabel(calling, 'mode', ['auto', 'any', 'none', 'validated']);
    const allowed = new Set(calling.takeList('allowedFunctionNames').map((name) => name.string()));
    const lost = [...calling.beyond(['streamFunctionCallArguments']), ...toolConfig.beyond()];
    const functions = body.takeObjects('tools').flatMap((tool) => {
      const declared = tool.takeObjects('functionDeclarations').map((declaration) => {
        const name = declaration.takeRequired('name', 'string').string();
        const description = declaration.take('description', 'string');
        const parameters = takeSchema(declaration, 'parameters', 'parametersJsonSchema');
        lost.push(...declaration.beyond(['response', 'responseJsonSchema']));
        return { name, description, parameters, strict: mode === 'validated' || undefined };
      });
      lost.push(...tool.beyond());
      return declared;
    });
    // Every provider can be held to some of the functions by being shown only those.
    const usable = functions.filter(({ name }) => allowed.size === 0 || allowed.has(name));
    if (usable.length === 0 && mode === 'any') lost.push(calling.place);
    if (usable.length === 0 && lost.length === 0) return;
    this.set(
      'tools',
      usable.map((declared) => ({ type: 'function', function: declared })),
    );
    this.lose(lost, 'tools');
    if (mode === 'none') this.set('tool_choice', 'none');
    if (mode === 'any') this.set('tool_choice', 'required');
  }
}

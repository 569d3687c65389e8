// A turn whose model keeps breaking the rules for calling tools fails by the name of the last rule broken.
const CODES = `response_contract_invalid tool_unknown terminal_call_not_alone action_budget_exceeded
arguments_not_json_object argument_unknown argument_missing argument_invalid root_unknown file_unknown
directory_unknown root_mismatch list_target_missing read_target_invalid read_range_reversed claim_empty
switch_not_allowed history_mixed read_target_missing offset_too_large`;

export const forRejections = <T>(explanation: T): Record<string, T> =>
  Object.fromEntries(CODES.split(/\s/).map((code) => [code, explanation]));

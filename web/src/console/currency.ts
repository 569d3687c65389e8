import { useApi } from "../api/queries";
import { creditWorth } from "../lib/format";

/** A sentence, which is empty until the currency is known. */
export function useCreditWorth() {
  const known = useApi("get_currency", {}).data;
  return known ? creditWorth(known.currency) : "";
}

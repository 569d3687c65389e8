import { t, translated } from "../i18n";
import { en } from "./en";
import { zh } from "./zh";

export const words = translated(en, zh);

// Errors are explained from one catalogue, which these join only when the console loads.
Object.assign(t.problems, words.problems);
